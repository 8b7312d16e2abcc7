//go:build linux

package sudo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"box/box/internal/disk"
	"box/box/internal/paths"
)

// Run is the sudo command. It returns the exit status.
func Run(args []string) int {
	o, err := parse(args)
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, usage)
	}
	var status syscall.WaitStatus
	if err == nil {
		status, err = o.run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sudo:", err)
		return 1
	}
	if !status.Signaled() {
		return status.ExitStatus()
	}
	if sig := status.Signal(); sig == syscall.SIGINT || sig == syscall.SIGTERM {
		// A shell ends its script after Ctrl-C only if the command died of that signal.
		signal.Reset(sig)
		raise(os.Getpid(), sig)
	}
	return 128 + int(status.Signal())
}

// raise sends a signal that reaches this process too. Another thread may take it, so raise leaves time for that.
func raise(pid int, sig syscall.Signal) {
	_ = syscall.Kill(pid, sig)
	time.Sleep(100 * time.Millisecond)
}

func (o options) run() (_ syscall.WaitStatus, err error) {
	switch {
	case o.help:
		_, err = fmt.Println(usage)
	case o.version:
		_, err = fmt.Println("This is box's sudo.")
	case o.list:
		_, err = fmt.Println(cmp.Or(strings.Join(o.command, " "), "(ALL : ALL) NOPASSWD: ALL"))
	case !o.validate:
		return o.runCommand()
	}
	return 0, err
}

func (o options) request(etc fs.FS) (request, error) {
	me, user := fmt.Sprint("#", os.Getuid()), cmp.Or(o.user, "#0")
	if o.user == "" && o.group != "" {
		user = me
	}
	caller, callerErr := findAccount(etc, me, "")
	target, targetErr := findAccount(etc, user, o.group)
	dir, dirErr := os.Getwd()
	if err := cmp.Or(callerErr, targetErr, dirErr); err != nil {
		return request{}, err
	}
	env, args := o.environment(os.Environ(), caller, target), o.command
	if o.login || o.shell {
		args = throughShell(env.Get("SHELL"), args)
	}
	switch {
	case filepath.IsAbs(o.dir):
		dir = o.dir
	case o.dir != "":
		dir = filepath.Join(dir, o.dir)
	case o.login && disk.Exists(target.home):
		dir = target.home
	}
	env.Set(dir, "PWD")
	// With a looser umask, the system's files would be writable by all.
	umask := syscall.Umask(0) | 0o022
	return request{Dir: []byte(dir), Args: convert[[]byte](args), Env: convert[[]byte](env), Login: o.login, User: target.ids, Umask: umask, Background: o.background}, nil
}

func (o options) runCommand() (status syscall.WaitStatus, err error) {
	r, err := o.request(os.DirFS("/etc"))
	if err != nil {
		return 0, err
	}
	conn, err := disk.Dial(paths.SudoSocket)
	if errors.Is(err, fs.ErrPermission) {
		return 0, errors.New("only the box's user and root may use sudo")
	} else if err != nil {
		return 0, fmt.Errorf("can't reach the box's first process; restart the box after box stop: %w", err)
	}
	defer conn.Close()

	signals := catchSignals()
	files := [3]int{0, 1, 2}
	var t *terminal
	if !o.background && ownsTerminal() {
		if t, err = openTerminal(); err != nil {
			return 0, err
		}
		defer t.close()
		files, r.Terminal = t.files(), true
	}
	if err := r.send(conn, files); err != nil {
		return 0, errLost
	}
	go forward(signals, conn)
	for answers := json.NewDecoder(conn); ; signals <- syscall.SIGCONT {
		if answers.Decode(&status) != nil {
			return 0, errLost
		} else if !status.Stopped() {
			return status, nil
		}
		t.suspend()
	}
}

var errLost = errors.New("lost the command: the box is stopping, or is short of memory or processes")

// catchSignals returns the signals that are meant for the command. It is not in the caller's process group.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	return signals
}

func forward(signals <-chan os.Signal, conn net.Conn) {
	for sig := range signals {
		_ = json.NewEncoder(conn).Encode(sig) // the reader of conn notices a failure
	}
}
