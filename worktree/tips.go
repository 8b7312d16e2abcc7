//go:build linux

package worktree

import (
	"errors"
	"slices"
	"strings"

	"box/worktree/internal/gitdir"
)

// boxState holds the refs and other tips of a private git directory. The zero value is
// a directory that holds no repository.
type boxState struct {
	refs    refs
	tips    []string // every object id from which work is reachable
	stashes []string
}

func readBox(dir folder) (boxState, error) {
	if !dir.has("HEAD") && !dir.has("objects") && !dir.has("refs") {
		return boxState{}, nil
	}
	if dir.has("reftable") {
		return boxState{}, errors.New("the box keeps its refs in a reftable")
	}
	all, err := readRefs(dir, dir, func(err error) error { return err })
	if err != nil {
		return boxState{}, err
	}
	state := boxState{refs: all}
	err = readReflog(dir, "logs/refs/stash", func(_, to, _ string) { state.stashes = append(state.stashes, to) })
	if err != nil {
		return boxState{}, err
	}
	for _, name := range gitdir.Autostashes {
		if id, _ := dir.readLine(name); isObjectID(id) {
			state.stashes = append(state.stashes, id)
		}
	}
	detached, err := detachedTips(dir)
	state.tips = slices.Concat(all.tips(), state.stashes, detached)
	slices.Sort(state.tips)
	state.tips = slices.Compact(state.tips)
	return state, err
}

// detachedTips returns the commits at which HEAD is or was detached, in the project
// and in worktrees that the box added. It ignores other reflog entries, whose commits
// were amended, rebased or reset away on purpose.
func detachedTips(dir folder) ([]string, error) {
	worktrees, err := dir.list("worktrees")
	if err != nil {
		return nil, err
	}
	checkouts := []folder{dir}
	for _, entry := range worktrees {
		checkouts = append(checkouts, dir.sub("worktrees/"+entry.Name()))
	}
	var tips []string
	for _, checkout := range checkouts {
		head, err := checkout.readLine("HEAD")
		if err != nil {
			return nil, err
		}
		if isObjectID(head) {
			tips = append(tips, head)
		}
		err = readReflog(checkout, "logs/HEAD", func(from, _, message string) {
			if strings.HasPrefix(message, "checkout: moving from "+from+" ") {
				tips = append(tips, from)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return tips, nil
}

func readReflog(dir folder, name string, visit func(from, to, message string)) error {
	data, err := dir.read(name, maxTable)
	for line := range strings.Lines(string(data)) {
		from, rest, _ := strings.Cut(line, " ")
		to, rest, _ := strings.Cut(rest, " ")
		_, message, _ := strings.Cut(rest, "\t")
		if !isObjectID(from) || !isObjectID(to) {
			return errors.New(name + " is damaged")
		}
		visit(from, to, message)
	}
	return err
}

// without returns the ids that are not in known.
func without(ids, known []string) []string {
	set := setOf(known)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return set[id] })
}
