//go:build linux

package box

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/lifecycle"
	"box/box/internal/ports"
	"box/box/internal/settings"
	"box/worktree/hint"
)

func TestTwinsHaveTheSameFields(t *testing.T) {
	fields := func(v any) (list []string) {
		for f := range reflect.TypeOf(v).Fields() {
			list = append(list, fmt.Sprint(f.Name, " ", f.Type.Kind(), " ", f.Type.Name(), " ", f.Tag))
		}
		return list
	}
	for _, pair := range [][2]any{
		{Settings{}, settings.Settings{}}, {Route{}, settings.Route{}}, {Secret{}, settings.Secret{}}, {Wish{}, settings.Wish{}},
		{Port{}, ports.Port{}}, {Error{}, hint.Error{}}, {RefusedError{}, hint.RefusedError{}},
	} {
		if public, inner := fields(pair[0]), fields(pair[1]); !slices.Equal(public, inner) {
			t.Errorf("%T has the fields\n%q\nand its twin has\n%q", pair[0], public, inner)
		}
	}
	got := fmt.Sprint(NetworkLocked, NetworkDev, NetworkOpen, RefuseOnce, AllowOnce, AllowForBox, AllowForProject, RefuseAlways, NoDevcontainer, StatusTimeout)
	want := fmt.Sprint(settings.NetworkLocked, settings.NetworkDev, settings.NetworkOpen, settings.RefuseOnce, settings.AllowOnce,
		settings.AllowForBox, settings.AllowForProject, settings.RefuseAlways, settings.NoDevcontainer, lifecycle.StatusTimeout)
	if got != want {
		t.Errorf("the constants are %s, and their twins %s", got, want)
	}
}

func TestErrorsOfTheStagesAreThePublicOnes(t *testing.T) {
	boxtest.NewHost(t)
	_, err := Refused("no such name")
	if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Hint, "box ls") || !errors.Is(e, ErrNotFound) {
		t.Errorf("got %#v", err)
	}
	refused := fmt.Errorf("wrapped: %w", &hint.RefusedError{Err: err, Hosts: []string{"a.test"}})
	if e, ok := errors.AsType[*RefusedError](refused); !ok || e.Hosts[0] != "a.test" || !strings.Contains(Hint(e), "--allow a.test") {
		t.Errorf("got %#v", refused)
	}
	if _, ok := errors.AsType[*RefusedError](err); ok {
		t.Error("any error passes for a RefusedError")
	}
	if got := Hint(&Error{Err: err, Hint: "the caller's"}); got != "the caller's" {
		t.Errorf("the hint is %q", got)
	}
}
