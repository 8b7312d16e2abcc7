//go:build linux

package mcp

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box"
	"box/box/internal/boxtest"
	"box/box/internal/store"
)

func TestOptionsThatWouldConsentForTheUser(t *testing.T) {
	m := boxtest.NewMachine(t)
	for why, o := range map[string]box.Options{"--trust would say yes": {Trust: new(true)}, "--unconfined-build would give": {UnconfinedBuild: true}} {
		in, out := io.Pipe()
		boxtest.WantHint(t, Serve(m.Ctx, in, out, Options{Box: o}), why)
	}
}

func TestCreateOnlyNarrows(t *testing.T) {
	narrow := box.Options{Worktree: true, Settings: box.Settings{Network: box.NetworkLocked, ReadOnly: new(true)}}
	for _, tt := range []struct {
		ceiling box.Options
		args    string
		narrow  bool
	}{
		{box.Options{}, "", false},
		{box.Options{}, `"worktree": true, "read_only": true, "locked": true`, true},
		{narrow, `"worktree": false, "read_only": false, "locked": false`, true},
	} {
		c := connect(t, newProject(t), Options{Box: tt.ceiling})
		said := call[created](c, "create", tt.args)
		_, rec, err := store.Read(said.Box)
		boxtest.Must(t, err)
		got := []bool{said.Worktree, said.ReadOnly, said.Network == "locked", rec.Worktree, *rec.Settings.ReadOnly, rec.Settings.Network == "locked"}
		if slices.Contains(got, !tt.narrow) {
			t.Errorf("{%s}: the answer and the box are narrow in %v, want %v in all", tt.args, got, tt.narrow)
		}
		c.refused("create", `"network": "open"`, "additional properties")
	}
}

func TestABoxCannotLoosenTheNextOne(t *testing.T) {
	m := newProject(t)
	boxtest.Write(t, ".devcontainer.json", `{"customizations": {"box": {"network": "locked", "hide": ["README"]}}}`)
	c := connect(t, m, Options{})
	boxtest.Write(t, ".devcontainer.json", `{}`)
	_, rec, err := store.Read(call[created](c, "create", "").Box)
	boxtest.Must(t, err)
	if rec.Settings.Network != "locked" || !rec.Hides("README") || !rec.Protects(".devcontainer.json") {
		t.Errorf("the box has the settings %+v", rec.Settings)
	}
}

func TestToolsReachOnlyTheServersBoxes(t *testing.T) {
	m := newProject(t)
	usersBox(t, m)
	c := connect(t, m, Options{})
	for tool, more := range map[string]string{
		"run": `, "command": "true"`, "read_file": `, "path": "a"`, "write_file": `, "path": "a", "content": ""`,
		"diff": "", "checkpoint": "", "undo": "", "remove": "",
	} {
		c.refused(tool, `"box": "mine"`+more, `this server has no box "mine"`)
	}
	if l := call[listed](c, "list", ""); len(l.Boxes) > 0 {
		t.Errorf("the server lists %q", l.Boxes)
	}
}

func TestNumberOfBoxes(t *testing.T) {
	c := connect(t, boxtest.NewMachine(t), Options{})
	var last string
	for range maxBoxes {
		last = c.create("")
	}
	c.refused("create", "", "which is its limit")
	call[removed](c, "remove", last)
	c.create("")
}

// usersBox makes the box "mine", with one run that wrote the file old.
func usersBox(t *testing.T, m *boxtest.Machine) {
	t.Helper()
	b, err := box.Open(m.Ctx, box.Options{Name: "mine"})
	boxtest.Must(t, err)
	_, err = b.Run(m.Ctx, box.Command{Args: []string{"sh", "-c", "echo text >old"}})
	boxtest.Must(t, errors.Join(err, b.Close()))
}

func TestUsersOwnBox(t *testing.T) {
	m := newProject(t)
	usersBox(t, m)
	time.Sleep(clockLag) // the server can't tell a later run from its own
	c := connect(t, m, Options{Box: box.Options{Name: "mine"}})
	c.refused("create", `"locked": true`, "can't change it")
	mine := c.create("")
	c.refused("remove", mine, "mine is the user's own box")
	if u := call[undone](c, "undo", mine+`, "list": true`); len(u.History) > 0 {
		t.Errorf("the agent sees the user's runs: %+v", u.History)
	}
	c.refused("undo", mine+`, "to": 1`, "before this server started")

	// The undo closed the box, so the next command would start it with this file.
	boxtest.Write(t, ".devcontainer.json", `{"customizations": {"box": {"pids": 100}}}`)
	c.refused("run", mine+`, "command": "true"`, "the settings of mine have changed")
}

func TestInputThatIsNotMCP(t *testing.T) {
	_, out := io.Pipe()
	err := Serve(boxtest.NewMachine(t).Ctx, io.NopCloser(strings.NewReader("ls\n")), out, Options{})
	boxtest.WantHint(t, err, "start box mcp from an MCP client")
}
