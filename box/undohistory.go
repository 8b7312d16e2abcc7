//go:build linux

package box

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"box/worktree"
	"box/worktree/checkpoint"
)

// A PastRun is a run, or an undo, that changed files or made commits. All its text is the box's own.
type PastRun struct {
	// Number counts up in each box, and is what [UndoOptions.To] takes.
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// Command has the last few commands of the run, if they are known.
	Command string `json:"command"`
	// Added, Modified and Deleted count files, and Paths names the first few.
	Added    int      `json:"added"`
	Modified int      `json:"modified"`
	Deleted  int      `json:"deleted"`
	Paths    []string `json:"paths"`
	// Commits are those that the run made. Only [UndoHistory] lists them.
	Commits []Commit `json:"commits"`
	// CachesOnly means that it only wrote to folders that ignore themselves, so a plain undo passes over it.
	CachesOnly bool `json:"caches_only"`
	// Trimmed means that some of its contents were dropped to save space.
	Trimmed bool `json:"trimmed"`
	// Undo means that it took back earlier runs, and Unfinished that it was cut short.
	Undo       bool `json:"undo"`
	Unfinished bool `json:"unfinished"`
}

// UndoHistory lists the runs of a box that can be taken back, the newest first.
// A run that is still going is not among them.
func UndoHistory(ctx context.Context, name string, r Reporter) (list []PastRun, err error) {
	ctx = r.watchLocks(ctx)
	err = withBox(ctx, name, r, func(s state, rec *record) error {
		store := s.recording(rec, r)
		if !s.busy() {
			if err := store.End(ctx); err != nil { // in case its client was killed
				return err
			}
		}
		runs, err := store.History()
		list = pastRuns(runs)
		for i, run := range slices.Backward(runs) {
			if run.Move != (checkpoint.Move{}) {
				commits, _ := rewind(s.repo(rec), run.Move).Commits(ctx) // the files can be taken back even so
				list[len(runs)-1-i].Commits = commitsOf(commits)
			}
		}
		return err
	})
	return list, err
}

func pastRuns(runs []checkpoint.Run) []PastRun {
	list := []PastRun{}
	for _, r := range slices.Backward(runs) {
		if r.Undo {
			r.Command = "box undo"
			if r.Range {
				r.Command += " --to " + strconv.Itoa(r.Undoes)
			}
			if r.Move != (checkpoint.Move{}) {
				r.Command += " --commits"
			}
		}
		list = append(list, PastRun{
			Number: r.Number, Time: r.Time.UTC(), Command: r.Command,
			Added: r.Added, Modified: r.Modified, Deleted: r.Deleted, Paths: append([]string{}, r.Paths...), Commits: []Commit{},
			CachesOnly: r.CachesOnly, Trimmed: r.Trimmed, Undo: r.Undo, Unfinished: r.Unfinished,
		})
	}
	return list
}

func commitsOf(commits []worktree.Commit) []Commit {
	list := []Commit{}
	for _, c := range commits {
		list = append(list, Commit{c.ID, c.Subject})
	}
	return list
}

// recording is the box's checkpoints, for a caller that may end a run.
func (s state) recording(rec *record, r Reporter) checkpoint.Store {
	store := s.checkpoints(rec)
	store.Heads, store.Notice = heads{s.repo(rec)}, r.notice
	return store
}

// noteCommand labels the open run in the history.
func (s state) noteCommand(args []string) {
	words := slices.Clone(args)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n|&;<>()$`\\\"'*?[#~") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	checkpoint.Store{Dir: s.file(checkpointsFolder)}.Note(cmp.Or(strings.Join(words, " "), "(shell)"))
}

// heads lets checkpoints record and take back the commits of a run.
type heads struct{ repo worktree.Private }

func (h heads) Head() string { return string(h.repo.Position()) }

func (h heads) MoveBack(ctx context.Context, m checkpoint.Move, undone map[string]string) error {
	return rewind(h.repo, m).Apply(ctx, undone)
}

func rewind(repo worktree.Private, m checkpoint.Move) worktree.Rewind {
	return worktree.Rewind{Box: repo, From: worktree.Position(m.From), To: worktree.Position(m.To)}
}
