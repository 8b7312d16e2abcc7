package jsonc

import (
	"errors"
	"testing"
)

func TestValue(t *testing.T) {
	root, err := Parse("f", []byte(`{"s": "old", "n": 3.10, "b": false, "z": null, "a": [1, 2], "o": {}, "\u0073": "a\tb"}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		key, text string
		kind      Kind
		elements  int
		absent    bool
	}{
		{key: "s", text: "a\tb", kind: String},
		{key: "n", text: "3.10", kind: Number},
		{key: "b", text: "false", kind: Bool},
		{key: "z", kind: Null},
		{key: "a", kind: Array, elements: 2},
		{key: "o", kind: Object},
		{key: "S", kind: Null, absent: true},
	} {
		v := root.Get(tt.key)
		if v.Text() != tt.text || v.Kind() != tt.kind || len(v.Elements()) != tt.elements || v.IsZero() != tt.absent {
			t.Errorf("Get(%q) = %s of kind %d, want %+v", tt.key, v.JSON(), v.Kind(), tt)
		}
	}
	members, err := root.Members()
	if err != nil || len(members) != 7 {
		t.Fatalf("Members() = %d members, %v; want 7, the duplicate included", len(members), err)
	}
	cause := errors.New("bad")
	if err := members[1].Wrap(cause); err.Error() != "f:1:14: bad" || !errors.Is(err, cause) {
		t.Errorf("a member's Wrap = %v", err)
	}
	if _, err := root.Get("a").Members(); err == nil {
		t.Error("an array has members")
	}
	if err := root.Wrap(nil); err != nil {
		t.Errorf("Wrap(nil) = %v", err)
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"gpu", "image", "remoteEnv", "remoteUser"}
	for _, tt := range []struct{ word, want string }{
		{"imgae", "image"},
		{"REMOTEENV", "remoteEnv"},
		{"remote_usr", "remoteUser"},
		{"gpus", "gpu"},
		{"cpus", ""},
		{"remote", ""},
		{"", ""},
	} {
		if got, ok := Suggest(tt.word, known); got != tt.want || ok != (tt.want != "") {
			t.Errorf("Suggest(%q) = %q, %v; want %q", tt.word, got, ok, tt.want)
		}
	}
}
