//go:build linux

package boxtest_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box"
	"box/box/internal/boxtest"
	"box/box/internal/guest"
)

func TestWholeBoxWithRealCommands(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	b, err := box.Open(m.Ctx, box.Options{Name: "demo", Worktree: true})
	boxtest.Must(t, err)
	var out strings.Builder
	result, err := b.Run(m.Ctx, box.Command{
		Args:  []string{"sh", "-ec", "cat >greeting; git add greeting; git commit -qm greet; echo $BOX_NAME; exit 3"},
		Stdin: strings.NewReader("hello"), Stdout: &out, Stderr: io.Discard,
	})
	if err != nil || result.Status != 3 || out.String() != "demo\n" {
		t.Fatalf("got %+v, %v, and the output %q", result, err, &out)
	}
	if result, _ := b.Run(m.Ctx, box.Command{Args: []string{"sleep", "60"}, Timeout: time.Millisecond}); result.Status != box.StatusTimeout {
		t.Errorf("a command that ran out of time gave %+v", result)
	}
	boxtest.Must(t, b.Close())
	if got := m.Git(t, "show", "box/demo:greeting"); got != "hello" {
		t.Errorf("the box's branch has %q", got)
	}
	list, err := box.List(m.Ctx, box.Reporter{})
	if err != nil || len(list) != 1 || list[0].State != box.Stopped || list[0].Commits != 1 {
		t.Errorf("the boxes are %+v, %v", list, err)
	}
	boxtest.Must(t, box.Remove(m.Ctx, "demo", false, box.Reporter{}))
	if err := box.Stop(m.Ctx, "demo", box.Reporter{}); !errors.Is(err, box.ErrNotFound) || len(m.Engine.Specs) > 0 {
		t.Errorf("after the removal: %v, and %d containers", err, len(m.Engine.Specs))
	}
}

func TestWholeBoxWithAScriptedGuest(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		status, _ := p.Get("http://"+p.Args[1], nil)
		_, _ = fmt.Fprint(p.Stdout, status)
		return guest.Exit{Status: 137, Cause: guest.CauseMemory}
	}
	b, err := box.Open(m.Ctx, box.Options{})
	boxtest.Must(t, err)
	defer b.Close()
	var out strings.Builder
	result, err := b.Run(m.Ctx, box.Command{Args: []string{"get", "unlisted.test"}, Stdout: &out})
	if err != nil || out.String() != "403" || result.Limit != "memory" || !slices.Equal(result.Refused, []string{"unlisted.test"}) {
		t.Errorf("got %+v, %v, and the output %q", result, err, &out)
	}
}

func TestServerOfTheTestStandsInForOneInTheBox(t *testing.T) {
	m := boxtest.NewMachine(t)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	var port uint16
	_, err := fmt.Sscanf(server.URL, "http://127.0.0.1:%d", &port)
	boxtest.Must(t, err)
	b, err := box.Open(m.Ctx, box.Options{})
	boxtest.Must(t, err)
	defer b.Close()
	conn, err := b.Dial(m.Ctx, port)
	boxtest.Must(t, err)
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), " 404 ") {
		t.Errorf("got %q", answer)
	}
}
