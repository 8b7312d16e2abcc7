//go:build linux

package checkpoint

import (
	"errors"
	"os"
	"reflect"
	"testing"

	"box/box/fuzztest"
	"box/worktree/safefile"
)

// FuzzRecords gives each input a valid checksum, so that it reaches the decoder.
func FuzzRecords(f *testing.F) {
	s := Store{Dir: f.TempDir()}
	v := version{Mode: 0o100644, ID: "0123", Inode: 300}
	m := manifest{idSize: 20, excludes: "*.o", rules: map[string]ruleFile{"": {"a", "b"}}, dirs: map[string][]entry{"a/": {{"b", v, 7}, {"c", v, 0}}}}
	change := delta{Path: "a/b", New: v}
	err := s.writeJournal(&journal{Last: step{Deltas: []delta{change}}, Ledgers: []ledger{{1, map[string]delta{"a/b": change}}}, First: map[string]version{"a/b": v}})
	written, readErr := os.ReadFile(s.path(journalFile))
	if err := errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	err = s.enter(&history{caches: []string{"a/"}}, Run{Number: 1, Command: "true"}, step{Deltas: []delta{change}}, nil)
	index, readErr := os.ReadFile(s.path(historyFile))
	if err := errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	body := func(record []byte) string { return string(record[len(magic) : len(record)-4]) }
	for _, seed := range fuzztest.Variants(body(m.encode()), body(written), body(index)) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		e := append(*newEncoder(0), body...)
		record := e.finish()
		readsBack(t, s.path(manifestFile), record, s.readManifest, func(m *manifest) error { return safefile.Replace(s.path(manifestFile), m.encode()) })
		readsBack(t, s.path(journalFile), record, s.readJournal, s.writeJournal)
		readsBack(t, s.path(historyFile), record, s.readHistory, s.writeHistory)
	})
}

// readsBack checks that a record is either reported as damaged, or unchanged by
// writing it again.
func readsBack[T any](t *testing.T, file string, record []byte, read func() (T, error), write func(T) error) {
	if err := os.WriteFile(file, record, 0o600); err != nil {
		t.Fatal(err)
	}
	first, err := read()
	if errors.Is(err, errDamaged) {
		return
	}
	if err := errors.Join(err, write(first)); err != nil {
		t.Fatal(err)
	}
	if second, err := read(); err != nil || !reflect.DeepEqual(first, second) {
		t.Errorf("%+v came back as %+v, %v", first, second, err)
	}
}
