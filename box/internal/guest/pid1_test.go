//go:build linux

package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"box/box/internal/disk"
)

// The guest signals every process that it can see. So these tests start their own program again as
// PID 1 of new namespaces, with guestRole as its only argument.
const guestRole = "guest"

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != guestRole || os.Getpid() != 1 {
		os.Exit(m.Run())
	}
	if err := playGuest(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// playGuest takes its Config on stdin and its listener as descriptor 3. It writes one byte to stdout
// once it has its own /proc.
func playGuest() error {
	var config Config
	if err := json.NewDecoder(os.Stdin).Decode(&config); err != nil {
		return err
	}
	socket := os.NewFile(3, "listener")
	l, err := net.FileListener(socket)
	err = errors.Join(err, socket.Close(), syscall.Mount("proc", "/proc", "proc", 0, ""), syscall.Mount("tmpfs", config.Scratch[0], "tmpfs", 0, ""))
	if err != nil {
		return err
	}
	// Hide the machine's cgroups, if it has any, so that the guest uses rlimits everywhere.
	_ = syscall.Mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, "")
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	fmt.Println()
	return Serve(ctx, l, config)
}

// A realGuest is [Serve] in another process.
type realGuest struct {
	t       *testing.T
	process *exec.Cmd
	socket  string
	// dir is an ordinary folder, and scratch a tmpfs that only the guest sees.
	dir, scratch string
}

const testPids = 100_000

func startGuest(t *testing.T) realGuest {
	t.Helper()
	t.Parallel()
	g := realGuest{t: t, socket: filepath.Join(t.TempDir(), "socket"), dir: disk.Resolve(t.TempDir()), scratch: t.TempDir()}
	l, err := disk.Listen(g.socket)
	must(t, err)
	defer l.Close()
	socket, err := l.File()
	must(t, err)
	defer socket.Close()
	config, err := json.Marshal(Config{
		HostKey: fakeKeys.Host, ClientKey: fakeKeys.Client.Public(), Limits: Limits{Memory: math.MaxInt64, Pids: testPids},
		Scratch: []string{g.scratch}, Targets: []string{g.dir + "/mount"},
	})
	must(t, err)

	g.process = exec.CommandContext(t.Context(), "/proc/self/exe", guestRole)
	g.process.Stdin, g.process.Stderr, g.process.ExtraFiles = strings.NewReader(string(config)), new(strings.Builder), []*os.File{socket}
	g.process.Cancel = func() error { return g.process.Process.Signal(syscall.SIGTERM) }
	g.process.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	ready, err := g.process.StdoutPipe()
	must(t, err)
	if err := g.process.Start(); err != nil {
		t.Skipf("needs user namespaces: %v", err)
	}
	t.Cleanup(func() { _ = g.process.Wait() })
	if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		t.Skipf("needs mounts in a user namespace: %v: %s", g.process.Wait(), g.process.Stderr)
	}
	return g
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (g realGuest) dial(keys Keys, fresh bool) (*Client, error) {
	raw, err := disk.Dial(g.socket)
	must(g.t, err)
	g.t.Cleanup(func() { _ = raw.Close() })
	return Connect(g.t.Context(), raw, keys, fresh)
}

func (g realGuest) connect(fresh bool) *Client {
	g.t.Helper()
	c, err := g.dial(fakeKeys, fresh)
	must(g.t, err)
	return c
}

func (g realGuest) sh(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin", "SCRATCH=" + g.scratch}, Dir: g.dir}
}

// run returns how cmd ended, and its standard output.
func (g realGuest) run(c *Client, cmd Command) (Exit, string) {
	g.t.Helper()
	var out strings.Builder
	cmd.Stdout = &out
	exit, err := c.Run(g.t.Context(), cmd)
	must(g.t, err)
	return exit, out.String()
}

// begin starts cmd, and returns once it has written something. wait returns how it ended.
func (g realGuest) begin(ctx context.Context, c *Client, cmd Command) (wait func() Exit) {
	g.t.Helper()
	output, w := io.Pipe()
	cmd.Stdout = w
	exits := make(chan Exit, 1)
	go func() {
		exit, err := c.Run(ctx, cmd)
		_ = w.CloseWithError(err)
		exits <- exit
	}()
	_, err := output.Read(make([]byte, 1))
	must(g.t, err)
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return func() Exit { return <-exits }
}

// stop ends the guest as an engine does, and returns what it complained of.
func (g realGuest) stop() (complaint string, err error) {
	must(g.t, g.process.Process.Signal(syscall.SIGTERM))
	err = g.process.Wait()
	return fmt.Sprint(g.process.Stderr), err
}
