//go:build linux

package e2e

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// kills NAME [STATUS] sends SIGKILL to box at moments spread over one of the
// commands in testdata/kills.sh, which exits with STATUS if left alone. Each
// round is before_NAME, during_NAME and after_NAME; the first only times the
// command. It sets $STEPS to that file.
//
// BOX_E2E_KILLS is how many must land, and BOX_E2E_SEED picks other moments.
func (s *script) kills(ts *testscript.TestScript, _ bool, args []string) {
	steps, err := filepath.Abs("testdata/kills.sh")
	ts.Check(err)
	ts.Setenv("STEPS", steps)
	name, status := args[0], append(args, "0")[1]
	wanted, seed := s.amount(ts, "BOX_E2E_KILLS", 3, 1), fnv.New64a()
	_, _ = fmt.Fprint(seed, os.Getenv("BOX_E2E_SEED"), s.engine.name, name)
	random := rand.New(rand.NewPCG(seed.Sum64(), 0)) //nolint:gosec // meant to repeat

	var length time.Duration
	landed, round := 0, 0
	for ; landed < wanted; round++ {
		if round > 10*wanted+10 {
			ts.Fatalf("only %d of %d kills landed", landed, round)
		}
		ts.Setenv("ROUND", strconv.Itoa(round))
		ts.Check(ts.Exec("sh", steps, "before_"+name))
		moment := patience
		if round > 0 {
			// One in each equal part of the command.
			moment = time.Duration(float64(length) * (float64(landed) + random.Float64()) / float64(wanted))
		}
		ts.Logf("round %d: SIGKILL after %v of %v", round, moment, length)
		if took, killed := killAfter(ts, moment, status, steps, "during_"+name); !killed {
			length = took
		} else if landed++; round == 0 {
			ts.Fatalf("%s hangs", name)
		}
		ts.Check(ts.Exec("sh", steps, "after_"+name))
	}
	if os.Getenv("BOX_E2E_KILLS") != "" {
		fmt.Printf("%s on %s: %d of %d kills landed, within %v\n", name, s.engine.name, landed, round-1, length.Round(time.Millisecond))
	}
}

// killAfter runs a shell script that ends in exec, and kills only that process.
func killAfter(ts *testscript.TestScript, moment time.Duration, status string, args ...string) (took time.Duration, killed bool) {
	// Not a pipe, or the wait would last until its orphans have ended too.
	output, err := os.Create(filepath.Join(ts.Getenv("WORK"), "victim.log"))
	ts.Check(err)
	defer output.Close()
	ts.Check(ts.Exec("env", "-0"))
	cmd := exec.Command("sh", args...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	cmd.Stdout, cmd.Stderr = output, output
	ts.Check(cmd.Start())
	start := time.Now()
	defer time.AfterFunc(moment, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // judged by its status
	took, killed = time.Since(start), cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	ts.Logf("%s", ts.ReadFile(output.Name()))
	if !killed {
		checkStatus(ts, cmd.ProcessState.ExitCode(), status)
	}
	return took, killed
}

// crowd ON-BWRAP ELSEWHERE sets $BOXES to one of these numbers, or to BOX_E2E_BOXES.
func (s *script) crowd(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("BOXES", strconv.Itoa(s.amount(ts, "BOX_E2E_BOXES", number(ts, args[0]), number(ts, args[1]))))
}

// amount is less by default on the engines where a box takes longer to start.
func (s *script) amount(ts *testscript.TestScript, variable string, onBwrap, elsewhere int) int {
	if text := os.Getenv(variable); text != "" {
		return number(ts, text)
	} else if s.engine.name == "bwrap" {
		return onBwrap
	}
	return elsewhere
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}
