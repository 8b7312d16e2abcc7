// Package sets treats lists of object ids and paths as sets.
package sets

import (
	"slices"
	"strings"
)

// Of returns the set of the items in list.
func Of(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// Without returns the ids that are not in known.
func Without(ids, known []string) []string {
	set := Of(known)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return set[id] })
}

// Intersect returns the ids that are also in others.
func Intersect(ids, others []string) []string { return Without(ids, Without(ids, others)) }

// Unique returns the items of all lists, sorted, without repeats or empty strings.
func Unique(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return NonEmpty(slices.Compact(all)...)
}

// NonEmpty returns the ids that are not "".
func NonEmpty(ids ...string) []string { return Without(ids, []string{""}) }

// InAny reports whether path or a folder above it is in dirs.
func InAny(path string, dirs map[string]bool) bool {
	for !dirs[path] {
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return false
		}
		path = path[:slash]
	}
	return true
}
