//go:build linux

package model

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A process is the program of one action. In a box, its script prints a line
// as it starts and as it ends, and then waits for one.
type process struct {
	*action
	cmd    *exec.Cmd
	stdin  *os.File
	stdout *bufio.Scanner
	files  []*os.File
	pace   *pace
	// mark is in the environment of all that the script starts in a box.
	mark string
	// saved lists the tokens that the script has printed.
	saved []token

	phase    phase
	began    time.Time
	killer   *time.Timer
	watchdog *time.Timer
	hung     atomic.Bool
}

const (
	waiting = "waiting"
	paused  = "echo " + waiting + "; read _ || exit; (%s) </dev/null; s=$?; echo " + waiting + "; read _; exit $s"
)

var processCount atomic.Int64

// start runs a's script with pauses if it is in a box and pause is set.
func (w *world) start(a *action, pause bool) (*process, error) {
	p := &process{action: a, pace: &w.pace, mark: fmt.Sprintf("MODEL=%d.%d.", os.Getpid(), processCount.Add(1))}
	script := a.script
	if pause {
		script = fmt.Sprintf(paused, script)
	}
	switch {
	case len(a.args) == 0:
		p.cmd = exec.Command("sh", "-c", a.script)
	case a.script == "":
		p.cmd = exec.Command(w.Box, a.args...)
	default:
		p.cmd = exec.Command(w.Box, append(a.args[:len(a.args):len(a.args)], "--", "env", p.mark, "GIT_EDITOR=true", "sh", "-c", script)...)
	}
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, err := os.CreateTemp(w.dir, "stderr")
	defer childIn.Close()
	defer childOut.Close()
	if err := errors.Join(inErr, outErr, err); err != nil {
		return nil, err
	}
	p.stdin, p.stdout, p.files = stdin, bufio.NewScanner(stdout), []*os.File{stderr, stdin, stdout}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = childIn, childOut, stderr
	p.cmd.Dir, p.cmd.Env, p.cmd.SysProcAttr = w.project, w.env, &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.watchdog = time.AfterFunc(w.Patience, func() {
		p.hung.Store(true)
		_ = p.cmd.Process.Signal(syscall.SIGQUIT) // box then prints its stacks
		time.Sleep(time.Second)
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		_ = stdout.SetReadDeadline(time.Now())
	})
	p.begin(starting)
	return p, nil
}

func (p *process) begin(next phase) {
	p.phase, p.began = next, time.Now()
	if p.kill != nil && p.kill.phase == next {
		p.killer = time.AfterFunc(time.Duration(p.kill.part*float64(p.pace.usual(p.kind, next))), func() {
			if p.cmd.Process.Kill() == nil && p.kill.group {
				_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
			}
		})
	}
}

// resume lets the script go on from a pause.
func (p *process) resume() {
	_, _ = p.stdin.WriteString("\n") // fails if box is dead
	p.begin(p.phase + 1)
}

// awaitPause reports false if box has ended instead.
func (p *process) awaitPause() bool {
	for p.stdout.Scan() {
		if p.stdout.Text() == waiting {
			p.pace.record(p.kind, p.phase, time.Since(p.began))
			return true
		} else if line := p.stdout.Text() + "\n"; strings.HasPrefix(line, "work") {
			p.saved = append(p.saved, tokensIn([]byte(line))...)
		}
	}
	return false
}

// wait returns once box has ended, and all that it left running.
func (p *process) wait() error {
	p.awaitPause()
	_ = p.cmd.Wait() // judged by its status
	if p.killer != nil {
		p.killer.Stop()
	}
	status := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if p.status, p.killed = status.ExitStatus(), p.kill != nil && status.Signal() == syscall.SIGKILL; p.status == 0 && p.script == "" || p.phase == ending && !p.killed {
		p.pace.record(p.kind, p.phase, time.Since(p.began))
	}
	for p.status != 0 && len(p.args) > 0 && p.hasOrphans() && !p.hung.Load() {
		time.Sleep(5 * time.Millisecond)
	}
	p.watchdog.Stop()
	said, err := os.ReadFile(p.files[0].Name())
	p.said = string(said)
	for _, f := range p.files {
		f.Close()
	}
	if p.hung.Load() {
		return fmt.Errorf("%s hangs:\n%s", p.kind, said)
	} else if strings.Contains(p.said, "\ngoroutine ") || status.Signaled() && !p.killed {
		return fmt.Errorf("%s crashed:\n%s", p.kind, said)
	}
	return err
}

// hasOrphans looks for box's children on the host, and for the script's processes in the box.
func (p *process) hasOrphans() bool {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		stat, _ := os.ReadFile(dir + "/stat")
		const state, group = 0, 2
		if f := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(f) > group && f[state] != "Z" && f[group] == strconv.Itoa(p.cmd.Process.Pid) {
			return true
		}
		for _, name := range []string{"/environ", "/cmdline"} {
			if text, _ := os.ReadFile(dir + name); p.script != "" && bytes.Contains(text, []byte(p.mark)) {
				return true
			}
		}
	}
	return false
}

// pace remembers how long each phase takes, so that kills spread over it on any machine.
type pace struct {
	mu    sync.Mutex
	times map[string]time.Duration
}

func (p *pace) usual(k kind, ph phase) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if usual, ok := p.times[fmt.Sprint(k, ph)]; ok {
		return usual
	}
	return 40 * time.Millisecond
}

func (p *pace) record(k kind, ph phase, took time.Duration) {
	usual := p.usual(k, ph)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.times == nil {
		p.times = map[string]time.Duration{}
	}
	p.times[fmt.Sprint(k, ph)] = (3*usual + min(took, 4*usual)) / 4
}
