package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

var errFailed = errors.New("the work failed")

// A user says yes to the hosts that start with "good", once everything else is waiting.
type user struct {
	asked []string
	// away, if set, holds each answer back until it is closed.
	away chan struct{}
}

func (u *user) ask(ctx context.Context, host string) (bool, error) {
	u.asked = append(u.asked, host)
	if u.away == nil {
		synctest.Wait()
	} else {
		select {
		case <-u.away:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return strings.HasPrefix(host, "good"), nil
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// connect has r decide about all hosts at once, and returns those that got through.
func connect(ctx context.Context, r *Round, hosts ...string) []string {
	hosts = slices.Clone(hosts)
	var wg sync.WaitGroup
	for i, host := range hosts {
		wg.Go(func() {
			if !r.Decide(ctx, host) {
				hosts[i] = ""
			}
		})
	}
	wg.Wait()
	return slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
}

func TestEachHostIsAskedOnceOverAllRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answers Answers
		var u user
		for range 2 {
			r := answers.NewRound(u.ask)
			refused, err := r.Run(t.Context(), func(ctx context.Context) error {
				expect(t, "allowed", connect(ctx, r, "good", "bad", "good", "bad"), []string{"good", "good"})
				return errFailed
			})
			expect(t, "refused", refused, []string{"bad"})
			expect(t, "error", err, errFailed)
			expect(t, "allowed after the round", r.Decide(t.Context(), "good"), false)
		}
		expect(t, "asked", slices.Sorted(slices.Values(u.asked)), []string{"bad", "good"})
	})
}

func TestFloodIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hosts []string
		for i := range 10 * MaxHosts {
			hosts = append(hosts, fmt.Sprint("good", i))
		}
		var u user
		r := new(Answers).NewRound(u.ask)
		_, err := r.Run(t.Context(), func(ctx context.Context) error {
			expect(t, "allowed", len(connect(ctx, r, hosts...)), MaxHosts)
			return nil
		})
		expect(t, "error", err, nil)
		expect(t, "questions", len(u.asked), MaxHosts)
	})
}

func TestWorkThatGaveUpRunsAgainAfterYes(t *testing.T) {
	for host, want := range map[string]struct {
		runs int
		err  error
	}{"good": {2, nil}, "bad": {1, errFailed}} {
		synctest.Test(t, func(t *testing.T) {
			u, runs := user{away: make(chan struct{})}, 0
			r := new(Answers).NewRound(u.ask)
			go func() {
				synctest.Wait()
				close(u.away)
			}()
			_, err := r.Run(t.Context(), func(ctx context.Context) error {
				impatient, cancel := context.WithCancel(ctx)
				defer cancel()
				if runs++; runs == 1 {
					cancel()
				}
				if !r.Decide(impatient, host) {
					return errFailed
				}
				return nil
			})
			expect(t, host+": runs", runs, want.runs)
			expect(t, host+": error", err, want.err)
		})
	}
}

func TestSuccessWithdrawsOpenQuestions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answers Answers
		u, waiting := user{away: make(chan struct{})}, make(chan bool)
		first := answers.NewRound(u.ask)
		refused, err := first.Run(t.Context(), func(context.Context) error {
			go func() { waiting <- first.Decide(t.Context(), "good") }()
			synctest.Wait()
			return nil
		})
		expect(t, "error", err, nil)
		expect(t, "refused by the user", refused, nil)
		expect(t, "the waiting connection", <-waiting, false)

		close(u.away)
		second := answers.NewRound(u.ask)
		_, _ = second.Run(t.Context(), func(ctx context.Context) error {
			expect(t, "allowed in the next round", second.Decide(ctx, "good"), true)
			return nil
		})
		expect(t, "asked", u.asked, []string{"good", "good"})
	})
}

func TestErrorOfAQuestionEndsTheWork(t *testing.T) {
	stop := errors.New("interrupted")
	r := new(Answers).NewRound(func(context.Context, string) (bool, error) { return true, stop })
	_, err := r.Run(t.Context(), func(ctx context.Context) error {
		expect(t, "allowed", r.Decide(ctx, "good"), false)
		return errFailed
	})
	expect(t, "error", err, stop)
}
