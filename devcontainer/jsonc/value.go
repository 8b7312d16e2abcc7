package jsonc

import (
	"errors"

	"github.com/tailscale/hujson"
)

// A Value is a JSON value and its place in a file. The zero Value stands for
// one that is absent, and behaves as null.
type Value struct {
	src  *source
	node *hujson.Value
}

// A Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value Value
	key   Value
}

// Kind is the type of a Value.
type Kind int

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v.node == nil }

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if v.IsZero() {
		return Null
	}
	switch v.node.Value.Kind() {
	case 't', 'f':
		return Bool
	case '0':
		return Number
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Null
}

// Text returns a string's contents, or a number or boolean as it was written.
// It is empty for the other kinds.
func (v Value) Text() string {
	if kind := v.Kind(); kind == Null || kind == Array || kind == Object {
		return ""
	}
	return v.node.Value.(hujson.Literal).String()
}

// Members returns an object's members in file order, duplicates included.
// The zero Value has none; any other kind is an error.
func (v Value) Members() ([]Member, error) {
	if v.IsZero() {
		return nil, nil
	}
	object, ok := v.node.Value.(*hujson.Object)
	if !ok {
		return nil, v.Wrap(errors.New("expected a JSON object, in braces"))
	}
	members := make([]Member, len(object.Members))
	for i := range members {
		key := Value{v.src, &object.Members[i].Name}
		members[i] = Member{key.Text(), Value{v.src, &object.Members[i].Value}, key}
	}
	return members, nil
}

// Get returns the value of the last member named key. It returns the zero
// Value if there is none or v is not an object.
func (v Value) Get(key string) Value {
	if v.Kind() != Object {
		return Value{}
	}
	members := v.node.Value.(*hujson.Object).Members
	for i := len(members) - 1; i >= 0; i-- {
		if members[i].Name.Value.(hujson.Literal).String() == key {
			return Value{v.src, &members[i].Value}
		}
	}
	return Value{}
}

// Elements returns an array's elements, and none for the other kinds.
func (v Value) Elements() []Value {
	if v.Kind() != Array {
		return nil
	}
	nodes := v.node.Value.(*hujson.Array).Elements
	elements := make([]Value, len(nodes))
	for i := range nodes {
		elements[i] = Value{v.src, &nodes[i]}
	}
	return elements
}

// JSON returns v as compact, standard JSON.
func (v Value) JSON() []byte {
	if v.IsZero() {
		return []byte("null")
	}
	standard := v.node.Clone()
	standard.Minimize()
	return standard.Pack()
}

// Wrap puts v's position, "name:LINE:COL: ", before err. A nil err stays nil.
func (v Value) Wrap(err error) error {
	if v.IsZero() || err == nil {
		return err
	}
	return v.src.wrap(v.node.StartOffset, err)
}

// Wrap puts the position of m's key before err.
func (m Member) Wrap(err error) error { return m.key.Wrap(err) }
