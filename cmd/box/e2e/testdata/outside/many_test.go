package box_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"box/box"
)

func TestManyRuns(t *testing.T) {
	b := open(t, box.Options{})
	together(32, func(i int) {
		text := strings.Repeat(fmt.Sprintln(i), 20_000)
		if output(t, b, box.Command{Args: []string{"cat"}, Stdin: strings.NewReader(text)}) != text {
			t.Errorf("command %d got another's bytes", i)
		}
	})
}

func TestManyOpensOfOneBox(t *testing.T) {
	const n = 6
	name := visit(t, box.Options{}, "true")
	together(n, func(i int) {
		if got := visit(t, box.Options{}, "echo >>$HOME/visits"); got != name {
			t.Errorf("opened %s, not %s", got, name)
		}
	})
	visit(t, box.Options{}, fmt.Sprintf("test $(wc -l <$HOME/visits) = %d && rm $HOME/visits", n))
}

func TestManyNewBoxes(t *testing.T) {
	ctx, quiet := t.Context(), box.Reporter{}
	together(3, func(i int) {
		// Named, since a number is given out again once its box is removed.
		name := visit(t, box.Options{Name: fmt.Sprint(project(), "-new", i), Worktree: true}, "touch $BOX_NAME")
		diff := func() error {
			changes, err := box.Diff(ctx, name, quiet)
			if err == nil && (len(changes.Files) != 1 || changes.Files[0].Path != name) {
				t.Errorf("%s changed %+v", name, changes.Files)
			}
			return err
		}
		check(t, diff())
		remove := func() error { return box.Remove(ctx, name, true, quiet) }
		list := func() error { _, err := box.List(ctx, quiet); return err }
		calls := []func() error{diff, remove, list, diff, remove}
		together(len(calls), func(i int) {
			if err := calls[i](); !errors.Is(err, box.ErrNotFound) {
				check(t, err)
			}
		})
		if err := diff(); !errors.Is(err, box.ErrNotFound) {
			t.Errorf("after Remove: %v", err)
		}
	})
}

// visit opens a box, runs a script, and closes it. It returns the box's name.
func visit(t *testing.T, o box.Options, script string) string {
	t.Helper()
	b, err := box.Open(t.Context(), o)
	if !check(t, err) {
		return ""
	}
	output(t, b, shell(script))
	check(t, b.Close())
	return b.Name()
}
