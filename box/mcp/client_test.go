//go:build linux

package mcp

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"box/box/internal/boxtest"
)

// A client talks to a server through the protocol, as an agent would.
type client struct {
	t       *testing.T
	session *sdk.ClientSession
}

// newProject returns a machine whose project has one commit.
func newProject(t *testing.T) *boxtest.Machine {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, "README", "one\n")
	m.Commit(t)
	return m
}

func connect(t *testing.T, m *boxtest.Machine, o Options) client {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- Serve(context.WithoutCancel(m.Ctx), serverIn, serverOut, o)
		_, _ = serverIn.Close(), serverOut.Close()
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err, <-served)
	}
	t.Cleanup(func() {
		_ = clientOut.Close()
		boxtest.Must(t, <-served)
	})
	return client{t, session}
}

// try calls a tool with the members of a JSON object, and returns the text of its result.
func (c client) try(tool, members string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage("{" + members + "}")})
	boxtest.Must(c.t, err)
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

// call returns the result of a call that must succeed.
func call[Out any](c client, tool, members string) (out Out) {
	c.t.Helper()
	text, failed := c.try(tool, members)
	if failed {
		c.t.Fatalf("%s {%.200s}: %s", tool, members, text)
	}
	boxtest.Must(c.t, json.Unmarshal([]byte(text), &out))
	return out
}

func (c client) refused(tool, members, why string) {
	c.t.Helper()
	if text, failed := c.try(tool, members); !failed || !strings.Contains(text, why) {
		c.t.Errorf("%s {%.200s}: got %.400q, want an error with %q", tool, members, text, why)
	}
}

// create makes a box, and returns the member that names it in later calls.
func (c client) create(members string) (box string) {
	c.t.Helper()
	return `"box": "` + call[created](c, "create", members).Box + `"`
}

func (c client) sh(box, script string) {
	c.t.Helper()
	if r := call[ran](c, "run", box+`, "command": "`+script+`"`); r.Status != 0 {
		c.t.Fatalf("%s: %+v", script, r)
	}
}

// contents returns the text of a file in the project, or "missing".
func contents(name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		return "missing"
	}
	return strings.TrimSpace(string(text))
}
