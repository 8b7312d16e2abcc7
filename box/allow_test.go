//go:build linux

package box

import (
	"errors"
	"fmt"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/guest"
)

func TestAllowAndDisallow(t *testing.T) {
	f := newFixture(t)
	ctx := f.m.Ctx
	f.m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		p.Get("http://b.test", nil)
		p.Get("http://a.test", nil)
		return guest.Exit{}
	}
	f.run(Options{}, "") // no command runs after this, so no allowed host is ever dialled
	refused := func() []string {
		t.Helper()
		hosts, err := Refused("demo")
		f.must(err)
		return hosts
	}
	want(t, "refused", refused(), "[b.test a.test]")
	var log []string
	for e, err := range Log(ctx, "demo", false) {
		f.must(err)
		log = append(log, fmt.Sprint(e.Decision, " ", e.Host, " ", e.Port, " ", e.Unreachable(), e.Unauthorized()))
	}
	want(t, "the log", log, "[refused b.test 80 false false refused a.test 80 false false]")

	stored, err := Allow(ctx, "demo", ThisBox, "https://A.test/path")
	want(t, "Allow", fmt.Sprint(stored, err), "[a.test] <nil>")
	want(t, "refused after Allow", refused(), "[b.test]")
	_, err = Allow(ctx, "", WholeProject, "a.test", "b.test")
	f.must(err)
	want(t, "refused after Allow for the project", refused(), "[]")

	_, err = Disallow(ctx, "demo", ThisBox, "a.test")
	boxtest.WantHint(t, err, "demo can still reach a.test")
	_, err = Disallow(ctx, "demo", ThisBox, "typo.test")
	boxtest.WantHint(t, err, "typo.test was not allowed")
	_, err = Disallow(ctx, "demo", WholeProject, "a.test")
	f.must(err)
	want(t, "refused after Disallow", refused(), "[a.test]")
	_, err = Allow(ctx, "demo", ThisBox, "not a host")
	boxtest.WantHint(t, err, "not a host")
}

func TestLogOfAnUnknownBox(t *testing.T) {
	var errs []error
	for _, err := range Log(boxtest.NewMachine(t).Ctx, "none", true) {
		errs = append(errs, err)
	}
	if len(errs) != 1 || !errors.Is(errs[0], ErrNotFound) {
		t.Errorf("got %v", errs)
	}
}
