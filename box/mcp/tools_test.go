//go:build linux

package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box"
	"box/box/internal/boxtest"
	"box/box/internal/guest"
	"box/box/internal/store"
)

func TestBadArguments(t *testing.T) {
	c := connect(t, newProject(t), Options{Timeout: time.Minute})
	b := c.create("")
	for _, tt := range []struct{ tool, args, why string }{
		{"run", `"command": " "`, "no command to run"},
		{"run", `"command": "a\u0000"`, "NUL byte"},
		{"run", `"command": "` + strings.Repeat(":", commandLimit+1) + `"`, "more than 100 KiB"},
		{"run", `"command": "true", "timeout_seconds": 61`, "from 1 to 60"},
		{"run", `"command": "true", "timeout_seconds": -1`, "from 1 to 60"},
		{"read_file", `"path": ""`, "invalid path"},
		{"read_file", `"path": "README", "offset": -1`, "invalid offset"},
		{"read_file", `"path": "."`, "not a regular file"},
		{"read_file", `"path": "none"`, `can't read "none"`},
		{"write_file", `"path": "README/a", "content": ""`, `can't write "README/a"`},
		{"write_file", `"path": "a", "content": "?", "base64": true`, "invalid content"},
		{"write_file", `"path": "a", "content": "` + strings.Repeat("x", writeLimit+1) + `"`, "over 4 MiB"},
	} {
		c.refused(tt.tool, b+", "+tt.args, tt.why)
	}
	call[ran](c, "run", b+`, "command": "true", "timeout_seconds": 60`)
}

func TestRun(t *testing.T) {
	m := newProject(t)
	m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		if !slices.Contains(p.Args, "download") {
			return boxtest.RunOnHost(p)
		}
		p.Get("http://unlisted.test", nil)
		return guest.Exit{Status: 137, Cause: guest.CauseMemory}
	}
	c := connect(t, m, Options{})
	b := c.create("")
	if r := call[ran](c, "run", b+`, "command": "cat; echo err >&2; exit 3", "stdin": "in"`); r.Status != 3 || r.Stdout != "in" || r.Stderr != "err\n" {
		t.Errorf("got %+v", r)
	}
	if r := call[ran](c, "run", b+fmt.Sprintf(`, "command": "yes | head -c %d"`, outputLimit+10)); r.CutBytes != 10 {
		t.Errorf("%d bytes were cut, want 10", r.CutBytes)
	}
	r := call[ran](c, "run", b+`, "command": "download"`)
	if notices := strings.Join(r.Notices, "\n"); r.Limit != "memory" || !strings.Contains(notices, "hint: raise it") || !strings.Contains(notices, "ask the user to run: box allow mcp-") {
		t.Errorf("got %+v", r)
	}
}

func TestFiles(t *testing.T) {
	c := connect(t, newProject(t), Options{})
	file := c.create("") + `, "path": "new dir/$(touch injected)"`
	call[written](c, "write_file", file+`, "content": "aé"`)
	call[written](c, "write_file", file+`, "content": "AA==", "base64": true, "append": true`)
	if got := contents("new dir/$(touch injected)"); got != "aé\x00" || contents("injected") != "missing" {
		t.Errorf("the file holds %q, and injected is %q", got, contents("injected"))
	}
	for args, want := range map[string]read{
		`"length": 2`:              {content{Content: "a"}, 1}, // half a character waits for the next read
		`"offset": 1, "length": 2`: {content{Content: "é"}, 3},
		`"offset": 3`:              {content{"AA==", true}, 0},
		`"offset": 9`:              {},
	} {
		if got := call[read](c, "read_file", file+", "+args); got != want {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestDiffListsRiskyFilesFirst(t *testing.T) {
	c := connect(t, newProject(t), Options{})
	b := c.create("")
	c.sh(b, fmt.Sprintf("touch $(seq %d); echo all: >Makefile", listLimit))
	d := call[diffed](c, "diff", b+`, "patch": true`)
	if len(d.Files) != listLimit || d.Files[0].Path != "Makefile" || d.Unlisted != 1 || !strings.Contains(d.Patch, "+all:") {
		t.Errorf("got %d files that start with %+v, and %d unlisted", len(d.Files), d.Files[0], d.Unlisted)
	}
}

func TestUndoTakesTwoCalls(t *testing.T) {
	c := connect(t, newProject(t), Options{})
	b := c.create("")
	c.sh(b, "echo good >README")
	call[recorded](c, "checkpoint", b)
	c.sh(b, "echo bad >README")
	plan := call[undone](c, "undo", b)
	c.refused("undo", b+`, "confirm": "yes"`, "nothing was restored")
	if plan.Applied || !slices.Equal(plan.Restore, []string{"README"}) || contents("README") != "bad" {
		t.Errorf("the plan is %+v, and README holds %q", plan, contents("README"))
	}
	if u := call[undone](c, "undo", b+`, "confirm": "`+plan.Confirm+`"`); !u.Applied || contents("README") != "good" {
		t.Errorf("got %+v, and README holds %q", u, contents("README"))
	}
	if u := call[undone](c, "undo", b+`, "list": true`); len(u.History) != 3 {
		t.Errorf("the history is %+v, want two runs and an undo", u.History)
	}
}

// The host makes patches and carries out undos, so they could get around a box's mounts.
func TestHostDoesNotRevealOrWriteAHiddenFile(t *testing.T) {
	m := newProject(t)
	c := connect(t, m, Options{Box: box.Options{Settings: box.Settings{Hide: []string{"*.key"}}}})
	b := c.create("")
	boxtest.Write(t, "new.key", "made-up secret") // the user adds it while the box is open
	if d := call[diffed](c, "diff", b+`, "patch": true`); d.Patch != "" || !strings.Contains(fmt.Sprint(d.Notices), `"new.key", which is hidden`) {
		t.Errorf("got %+v", d)
	}
	c.refused("undo", b, `undo would change "new.key"`)
}

func TestRemoveKeepsWork(t *testing.T) {
	c := connect(t, newProject(t), Options{})
	b := c.create(`"worktree": true`)
	c.sh(b, "touch a")
	c.refused("remove", b, "it has uncommitted work")
	c.sh(b, "git add a && git commit -qm a")
	name := call[removed](c, "remove", b).Removed
	if _, err := store.Find(name); !errors.Is(err, box.ErrNotFound) {
		t.Errorf("after its removal: %v", err)
	}
	c.refused("diff", b, "this server has no box")
}

func TestBoxThatTheUserStopsOrRemoves(t *testing.T) {
	m := newProject(t)
	c := connect(t, m, Options{})
	b := c.create("")
	name, command := call[listed](c, "list", "").Boxes[0], b+`, "command": "true"`
	boxtest.Must(t, box.Stop(m.Ctx, name, box.Reporter{}))
	c.refused("run", command, "call again: the box restarts")
	c.sh(b, "true")
	boxtest.Must(t, box.Remove(m.Ctx, name, true, box.Reporter{}))
	c.refused("run", command, "call again")
	c.refused("run", command, name+" was removed")
}
