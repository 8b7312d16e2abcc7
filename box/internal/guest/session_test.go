//go:build linux

package guest

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestCommandGetsWhatWasAskedAndNothingElse(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	var stderr strings.Builder
	cmd := g.sh(`cat; pwd; umask; printf '[%s]' "$@"; echo oops >&2; exit 3`)
	cmd.Args = append(cmd.Args, "sh", "", "a b")
	cmd.Stdin, cmd.Stderr, cmd.Umask = strings.NewReader("input\n"), &stderr, 0o027
	if exit, got := g.run(c, cmd); exit != (Exit{Status: 3}) || got != "input\n"+g.dir+"\n0027\n[][a b]" || stderr.String() != "oops\n" {
		t.Errorf("got %+v, %q and %q", exit, got, &stderr)
	}
	if _, got := g.run(c, g.sh("echo 1; echo 2 >&2; echo 3")); got != "1\n2\n3\n" {
		t.Errorf("the merged outputs are %q", got)
	}
	env := []string{"PATH=/usr/bin:/bin", "SHELL=mine", "A=b=c"}
	if _, got := g.run(c, Command{Args: []string{"env"}, Env: env, Dir: "/"}); got != strings.Join(env, "\n")+"\n" {
		t.Errorf("the environment is %q", got)
	}
	if _, got := g.run(c, Command{Env: env, Dir: "/", Stdin: strings.NewReader("echo $A")}); got != "b=c\n" {
		t.Errorf("with no arguments, the shell wrote %q", got)
	}
}

func TestCommandThatCannotStart(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	g.run(c, g.sh(`echo 'exit 4' | tee text >script; echo '#!/absent' >orphan; chmod +x script orphan`))
	for _, tt := range []struct {
		program, dir string
		want         Exit
	}{
		{"./script", g.dir, Exit{Status: 4}},
		{"./text", g.dir, Exit{Status: 126, Cause: CauseNotExecutable}},
		{"./orphan", g.dir, Exit{Status: 127, Cause: CauseNoInterpreter}},
		{"script", g.dir, Exit{Status: 127, Cause: CauseNotFound}},
		{"/bin/sh", g.dir + "/absent", Exit{Status: 125, Cause: CauseNoDir}},
	} {
		if got, _ := g.run(c, Command{Args: []string{tt.program}, Dir: tt.dir}); got != tt.want {
			t.Errorf("%s in %s: got %+v, want %+v", tt.program, tt.dir, got, tt.want)
		}
	}
}

func TestLimitsOfOneCommand(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	large := g.sh("exec head -c 2000 /dev/zero >file")
	large.FileSize = 1000
	if exit, _ := g.run(c, large); exit.Cause != CauseFileSize {
		t.Errorf("a large file gave %+v", exit)
	}
	if info, err := os.Stat(g.dir + "/file"); err != nil || info.Size() != 1000 {
		t.Errorf("the file is %v, %v", info, err)
	}

	// The busy process is an orphan in a session of its own.
	busy := g.sh("(setsid sh -c 'while :; do :; done' &); exec sleep 999")
	busy.CPUTime, busy.Measure = 50*time.Millisecond, true
	if exit, _ := g.run(c, busy); exit.Cause != CauseCPUTime || exit.Usage.CPU < busy.CPUTime || exit.Usage.PeakMemory == 0 {
		t.Errorf("a busy command gave %+v", exit)
	}
}

func TestSignalsReachTheCommand(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGUSR1, syscall.SIGKILL} {
		signals := make(chan syscall.Signal)
		cmd := g.sh("echo; exec sleep 999")
		cmd.Signals = signals
		wait := g.begin(t.Context(), c, cmd)
		signals <- sig
		if got := wait(); got.Status != 128+int(sig) {
			t.Errorf("%v gave %+v", sig, got)
		}
	}
}

func TestCancelEndsTheCommandsChildren(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	ctx, cancel := context.WithCancel(t.Context())
	wait := g.begin(ctx, c, g.sh("sleep 999 & echo $! >pid; echo; wait"))
	cancel()
	if got := wait(); got.Status != 128+int(syscall.SIGTERM) {
		t.Errorf("got %+v", got)
	}
	waiting := g.sh("while kill -0 $(cat pid) 2>/dev/null; do :; done")
	waiting.CPUTime = 10 * time.Second
	if exit, _ := g.run(c, waiting); exit.Status != 0 {
		t.Errorf("the child is still there: %+v", exit)
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestClosedOutputIsABrokenPipe(t *testing.T) {
	g := startGuest(t)
	cmd := g.sh("exec yes")
	cmd.Stdout = closedPipe{}
	if exit, err := g.connect(false).Run(t.Context(), cmd); err != nil || exit.Status != 128+int(syscall.SIGPIPE) {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestBackgroundProcessDoesNotHoldUpTheExit(t *testing.T) {
	g := startGuest(t)
	if exit, got := g.run(g.connect(false), g.sh("sleep 999 & echo done")); exit.Status != 0 || got != "done\n" {
		t.Errorf("got %+v and %q", exit, got)
	}
}

func TestTerminal(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	cmd := g.sh("test -t 0 && test -t 1 && stty size </dev/tty")
	cmd.Terminal = &Size{Columns: 100, Rows: 30}
	if _, got := g.run(c, cmd); got != "30 100\r\n" {
		t.Errorf("the terminal's size is %q", got)
	}

	resize := make(chan Size)
	cmd = g.sh(`trap 'stty size >size; exit' WINCH; sleep 999 & echo; wait`)
	cmd.Terminal, cmd.Resize = &Size{Columns: 100, Rows: 30}, resize
	wait := g.begin(t.Context(), c, cmd)
	resize <- Size{Columns: 80, Rows: 24}
	wait()
	if got, err := os.ReadFile(g.dir + "/size"); string(got) != "24 80\n" {
		t.Errorf("after a resize it is %q, %v", got, err)
	}
}

// A command with redirected streams asks for a password on /dev/tty.
func TestSharedTerminal(t *testing.T) {
	g := startGuest(t)
	keys, typing := io.Pipe()
	defer typing.Close()
	typePassword := sync.OnceFunc(func() { go func() { _, _ = io.WriteString(typing, "made-up\n") }() })
	var screen strings.Builder
	cmd := g.sh(`stty -echo </dev/tty; printf Password: >/dev/tty; read word </dev/tty; echo $word; cat`)
	cmd.Stdin, cmd.Terminal = strings.NewReader("piped"), &Size{Columns: 80, Rows: 24}
	cmd.Shared = &SharedTerminal{Keys: keys, Screen: &screen, Use: func(use TerminalUse) {
		if use.Raw {
			typePassword()
		}
	}}
	if exit, got := g.run(g.connect(false), cmd); exit.Status != 0 || got != "made-up\npiped" || screen.String() != "Password:" {
		t.Errorf("got %+v and %q, with %q on the screen", exit, got, &screen)
	}
}
