//go:build linux

package checkpoint

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Limits on the history.
const (
	// MaxHistory is how many runs are kept. Undos and runs that only wrote
	// caches are each counted apart, so that they push out no real run.
	MaxHistory = 20
	// MaxHistorySize bounds the contents that are stored for older runs alone.
	// What a plain undo needs is kept whatever its size.
	MaxHistorySize = 1 << 30
)

// dropOldest enforces MaxHistory.
func (h *history) dropOldest() {
	var runs, undos, caches int
	var kept []indexed
	for _, r := range slices.Backward(h.runs) {
		count := &runs
		if r.Undo {
			count = &undos
		} else if r.CachesOnly && r.Move == (Move{}) {
			count = &caches
		}
		if *count++; *count <= MaxHistory {
			kept = append(kept, r)
		}
		if runs == MaxHistory {
			break
		}
	}
	slices.Reverse(kept)
	h.runs = kept
}

// storedIDs lists the objects folder, with the file name of each id.
func (s Store) storedIDs() map[id]string {
	names := s.names(objectsDir)
	stored := make(map[id]string, len(names))
	for _, name := range names {
		stored[parseID(name)] = name
	}
	return stored
}

func (s Store) names(dir string) []string {
	f, err := os.OpenFile(s.path(dir), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	return names
}

// needs returns the stored contents that it takes to undo a step or, if it is
// an undo, to finish it. The rest are borrowed from the repository.
func (s Store) needs(st step, stored map[id]string) (objects []object) {
	add := func(i id) {
		if name, ok := stored[i]; ok && i != "" {
			if info, err := os.Lstat(s.path(objectsDir, name)); err == nil {
				objects = append(objects, object{i, info.Size()})
			}
		}
	}
	for _, d := range st.Deltas {
		if add(d.Old.ID); st.Undo {
			add(d.New.ID)
		}
	}
	return objects
}

// sweep removes the contents and steps that nothing needs. It empties unused,
// which is from storedIDs. What it misses, the next one gets.
func (s Store) sweep(m *manifest, j *journal, h *history, unused map[id]string) {
	for _, entries := range m.dirs {
		for i := range entries {
			delete(unused, entries[i].ID)
		}
	}
	for _, l := range j.Ledgers {
		for _, d := range l.Deltas {
			delete(unused, d.Old.ID)
			delete(unused, d.New.ID)
		}
	}
	if notice := h.trim(unused, cmp.Or(s.historySize, MaxHistorySize)); notice != "" {
		if s.writeHistory(h) != nil {
			return
		}
		if s.Notice != nil {
			s.Notice(notice)
		}
	}
	for _, r := range h.runs {
		for _, o := range r.stored {
			delete(unused, o.id)
		}
	}
	for _, name := range unused {
		_ = os.Remove(s.path(objectsDir, name))
	}
	for _, name := range s.names(stepsDir) {
		if n, _ := strconv.Atoi(name); h.index(n) < 0 {
			_ = os.Remove(s.path(stepsDir, name))
		}
	}
}

// trim gives up contents until those that only older runs need fit in limit, and
// says what went. Caches go first, then large files, and the oldest first among
// each. So a run that writes a lot can't push out the source that another deleted.
func (h *history) trim(unused map[id]string, limit int64) (notice string) {
	type candidate struct {
		object
		rank, run int
	}
	byID, plain := map[id]candidate{}, h.latest(false)
	for i, r := range h.runs {
		for _, o := range r.stored {
			c := candidate{o, 2, i}
			if r.CachesOnly {
				c.rank = 0
			} else if o.size > smallFileSize {
				c.rank = 1
			}
			if _, ok := unused[o.id]; ok && c.rank >= byID[o.id].rank {
				byID[o.id] = c
			}
		}
	}
	if plain >= 0 {
		for _, o := range h.runs[plain].stored {
			delete(byID, o.id)
		}
	}
	var size, freed int64
	for _, c := range byID {
		size += c.size
	}
	if size <= limit {
		return ""
	}
	dropped := map[id]bool{}
	for _, c := range slices.SortedFunc(maps.Values(byID), func(a, b candidate) int { return cmp.Or(a.rank-b.rank, a.run-b.run, cmp.Compare(b.size, a.size)) }) {
		if size-freed > limit {
			freed, dropped[c.id] = freed+c.size, true
		}
	}
	var numbers []string
	for i := range h.runs {
		r, had := &h.runs[i], len(h.runs[i].stored)
		if r.stored = slices.DeleteFunc(r.stored, func(o object) bool { return dropped[o.id] }); len(r.stored) < had {
			r.Trimmed, numbers = true, append(numbers, strconv.Itoa(r.Number))
		}
	}
	return fmt.Sprintf("the undo history is over %d MiB, so %d MiB of old file contents were dropped; these runs can now be taken back only in part: %s",
		limit>>20, (freed+1<<20-1)>>20, strings.Join(numbers, ", "))
}
