//go:build linux

package main

import (
	"fmt"
	"reflect"
	"regexp"

	"box/box"
)

// aliases are the types of package box that are declared in an internal package. apidiff doesn't look inside those.
var aliases = []reflect.Type{
	reflect.TypeFor[box.Settings](), reflect.TypeFor[box.Network](), reflect.TypeFor[box.Size](), reflect.TypeFor[box.Duration](),
	reflect.TypeFor[box.Route](), reflect.TypeFor[box.Secret](), reflect.TypeFor[box.Wish](), reflect.TypeFor[box.Port](),
	reflect.TypeFor[box.HostQuestion](), reflect.TypeFor[box.HostAnswer](), reflect.TypeFor[box.Error](), reflect.TypeFor[box.RefusedError](),
	reflect.TypeFor[box.Setting](),
}

// typeFacts lists the kind, the exported fields and the methods of each alias.
func typeFacts() (facts []string) {
	qualifier := regexp.MustCompile(`\w+\.`)
	for _, t := range aliases {
		add := func(format string, args ...any) {
			facts = append(facts, "go "+t.Name()+": "+qualifier.ReplaceAllString(fmt.Sprintf(format, args...), ""))
		}
		if add("is a %s", t.Kind()); t.Comparable() {
			add("is comparable")
		}
		for _, receiver := range []reflect.Type{t, reflect.PointerTo(t)} {
			for m := range receiver.Methods() {
				add("method %s %s", m.Name, m.Type)
			}
		}
		if t.Kind() == reflect.Struct {
			for f := range t.Fields() {
				if f.IsExported() {
					add("field %s %s", f.Name, f.Type)
				}
			}
		}
	}
	return facts
}
