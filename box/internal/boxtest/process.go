//go:build linux

package boxtest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"box/box/internal/engine"
	"box/box/internal/environ"
	"box/box/internal/guest"
	"box/box/internal/paths"
)

// A Process is one command in a box, as the guest receives it.
type Process struct {
	// Spec is the box's container.
	Spec engine.Spec
	// Args is empty for the image's shell.
	Args     []string
	Env      environ.List
	Dir      string
	Terminal bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals gets those that the client sends, and SIGKILL when the client leaves or the box stops.
	Signals <-chan syscall.Signal

	// Proxy is the address at which the box reaches its proxy.
	Proxy string
}

// OnHost returns the host's path for a path in the box.
func (p *Process) OnHost(name string) string { return onHost(p.Spec, name) }

// Get requests a URL through the box's proxy, and returns the status and the body. The
// proxy is the real one, so name only hosts that it refuses, or routes to the test's own servers.
func (p *Process) Get(address string, header http.Header) (status int, body string) {
	request, err := http.NewRequest(http.MethodGet, p.withProxyPort(address), nil)
	if err != nil {
		return 0, err.Error()
	}
	transport := &http.Transport{DisableKeepAlives: true}
	if request.URL.Host != p.Proxy {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: p.Proxy})
	}
	if header != nil {
		request.Header = header
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (p *Process) withProxyPort(text string) string {
	return strings.ReplaceAll(text, fmt.Sprint("127.0.0.1:", paths.ProxyPort), p.Proxy)
}

// RunOnHost is an [Engine.Guest] that runs a test's command on this machine, with no sandbox and no terminal.
//
// In place of mounts, it rewrites the folder and each argument or variable that is a path in one. So
// $HOME and relative paths work, and git uses the box's own git directory. Git also
// complains on stderr about its alternates, whose paths exist only in a real box.
func RunOnHost(p *Process) guest.Exit {
	args := []string{"sh"}
	if len(p.Args) > 0 {
		args = nil
	}
	for _, arg := range p.Args {
		args = append(args, p.OnHost(arg))
	}
	program := p.lookPath(args[0])
	if program == "" {
		return guest.Exit{Status: 127, Cause: guest.CauseNotFound}
	}
	cmd := &exec.Cmd{
		Path: program, Args: args, Dir: p.OnHost(p.Dir), Env: p.hostEnv(), Stdout: p.Stdout, Stderr: p.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, WaitDelay: time.Second,
	}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return guest.Exit{Status: 126, Cause: guest.CauseNotExecutable}
	}
	go func() {
		_, _ = io.Copy(stdin, p.Stdin)
		_ = stdin.Close()
	}()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is read below
		close(exited)
	}()
	for {
		select {
		case sig := <-p.Signals:
			_ = syscall.Kill(-cmd.Process.Pid, sig)
		case <-exited:
			if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return guest.Exit{Status: 128 + int(status.Signal())}
			}
			return guest.Exit{Status: cmd.ProcessState.ExitCode()}
		}
	}
}

// lookPath searches the command's PATH, not the test's.
func (p *Process) lookPath(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, dir := range filepath.SplitList(p.Env.Get("PATH")) {
		if program, err := exec.LookPath(filepath.Join(p.OnHost(dir), name)); err == nil {
			return program
		}
	}
	return ""
}

func (p *Process) hostEnv() (env environ.List) {
	for _, pair := range p.Env {
		name, value, _ := strings.Cut(pair, "=")
		env.Set(p.withProxyPort(p.OnHost(value)), name)
	}
	var objects []string
	for _, m := range p.Spec.Mounts {
		switch {
		case filepath.Dir(m.Target) == paths.Root+"/objects":
			objects = append(objects, m.Source)
		case strings.HasSuffix(m.Source, "/repo/git"):
			env.Set(m.Source, "GIT_DIR")
		}
	}
	env.Set(strings.Join(objects, ":"), "GIT_ALTERNATE_OBJECT_DIRECTORIES")
	return env
}
