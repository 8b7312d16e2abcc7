package dockerfile

import (
	"errors"
	"os"
	"testing"
	"testing/fstest"
	"time"
)

func digests(t *testing.T, source Source, base Base) (stamp, key string) {
	t.Helper()
	build := mustBind(t, source, base)
	stamp, stampErr := build.Stamp()
	key, keyErr := build.Key()
	if err := errors.Join(stampErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return stamp, key
}

func TestDigestsFollowFiles(t *testing.T) {
	const text = "FROM x AS unused\nCOPY other /\nFROM x\nCOPY src *.lock /\n"
	write := func(name, text string) func(*os.Root) error {
		return func(r *os.Root) error { return r.WriteFile(name, []byte(text), 0o600) }
	}
	for _, tt := range []struct {
		name       string
		change     func(*os.Root) error
		stamp, key bool
	}{
		{"edit another file", write("other", "2"), false, false},
		{"add an ignored file", write("src/x.log", "2"), false, false},
		{"add a comment", write("Dockerfile", "# note\n"+text), false, false},
		{"touch", func(r *os.Root) error { return r.Chtimes("src/a", time.Time{}, time.Unix(1, 0)) }, true, false},
		{"edit", write("src/a", "2"), true, true},
		{"add a match", write("new.lock", ""), true, true},
		{"chmod", func(r *os.Root) error { return r.Chmod("src/a", 0o700) }, true, true},
		{"rename", func(r *os.Root) error { return r.Rename("src/a", "src/b") }, true, true},
		{"ignore", write(".dockerignore", "src/a"), true, true},
		{"add a step", write("Dockerfile", text+"RUN true"), true, true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			err := os.CopyFS(dir, fstest.MapFS{"Dockerfile": file(text), ".dockerignore": file("**/*.log"), "src/a": file("1"), "other": file("1")})
			if err != nil {
				t.Fatal(err)
			}
			root, err := os.OpenRoot(dir)
			if err != nil {
				t.Fatal(err)
			}
			defer root.Close()
			// The edit below must not fall in the same tick of the clock.
			if err := root.Chtimes("src/a", time.Time{}, time.Unix(2, 0)); err != nil {
				t.Fatal(err)
			}
			source := Source{Files: root.FS(), Dockerfile: "Dockerfile", Context: "."}
			oldStamp, oldKey := digests(t, source, Base{})
			if err := tt.change(root); err != nil {
				t.Fatal(err)
			}
			if stamp, key := digests(t, source, Base{}); (stamp != oldStamp) != tt.stamp || (key != oldKey) != tt.key {
				t.Errorf("stamp, key changed = %v, %v; want %v, %v", stamp != oldStamp, key != oldKey, tt.stamp, tt.key)
			}
		})
	}
}

func TestKeyFollowsText(t *testing.T) {
	for _, tt := range []struct {
		old, next, arg string
		changes        bool
	}{
		{"ARG A", "ARG A", "A=1", true},
		{"ARG A", "ARG A", "B=1", false},
		{"ARG http_proxy", "ARG http_proxy", "http_proxy=http://proxy.test", false},
		{"ADD http://one.test/a /", "ADD http://two.test/a /", "", true},
		{"COPY <<F /\n1\nF", "COPY <<F /\n2\nF", "", true},
	} {
		_, old := digests(t, project("FROM x\n"+tt.old), Base{})
		source := project("FROM x\n" + tt.next)
		source.Args = []string{tt.arg}
		if _, key := digests(t, source, Base{}); (key != old) != tt.changes {
			t.Errorf("%q to %q with %q: want changed = %v", tt.old, tt.next, tt.arg, tt.changes)
		}
	}
}

type objectID string

func (id objectID) ObjectID() string { return string(id) }

func TestStampUsesObjectID(t *testing.T) {
	stamp := func(text string, id objectID) string {
		source := project("FROM x\nCOPY a /")
		source.Files.(fstest.MapFS)["a"] = &fstest.MapFile{Data: []byte(text), Sys: id}
		stamp, _ := digests(t, source, Base{})
		return stamp
	}
	if old := stamp("1", "one"); old != stamp("2", "one") || old == stamp("1", "two") {
		t.Error("the stamp should follow the object's id, and not read its contents")
	}
}
