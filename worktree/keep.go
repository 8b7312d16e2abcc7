//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Stashes and detached commits have no ref name, so each is named by one of these
// prefixes and its short id.
const (
	stashPrefix  = "stash/"
	commitPrefix = "commits/"
)

// shortID is how many digits of an object id go into a name or a message.
const shortID = 12

// sideRefs returns the box's refs, stashes and detached commits that Collect has not
// handled yet. A dropped stash has the value "".
func (c *collector) sideRefs() refs {
	side := refs{}
	for name, id := range c.state.refs {
		if name != "HEAD" && name != "refs/stash" && isObjectID(id) && id != c.last.Refs[name] {
			side[name] = id
		}
	}
	stashes := unique(c.state.stashes, []string{c.state.refs.resolve("refs/stash")})
	for _, id := range stashes {
		side[stashPrefix+id[:shortID]] = id
	}
	for _, id := range without(c.state.tips, slices.Concat(c.state.refs.tips(), stashes, c.last.Refs.tips(), c.last.Borrowed)) {
		side[commitPrefix+id[:shortID]] = id
	}
	for name, kept := range c.last.Ledger.Kept {
		if side[name] == kept.ID {
			delete(side, name)
		} else if side[name] == "" && strings.HasPrefix(name, stashPrefix) && c.box.has(alternatesFile) {
			side[name] = ""
		}
	}
	return side
}

// usersTips lists the tips of the user's refs, whose commits need no further ref. It
// leaves out refs/box, and box/NAME for a box in place.
func (c *collector) usersTips() []string {
	var tips []string
	for _, all := range []refs{c.host.refs.shared(), maps.Clone(c.last.Refs)} {
		if !c.Worktree {
			delete(all, c.branch())
		}
		tips = append(tips, all.tips()...)
	}
	return tips
}

func (c *collector) keepSide(ctx context.Context, side refs) error {
	own, err := c.quarantine.between(ctx, side.tips(), c.usersTips())
	if err != nil {
		return err
	}
	if c.last.Ledger.Kept == nil {
		c.last.Ledger.Kept = map[string]keptRef{}
	}
	var news []string
	for _, name := range slices.Sorted(maps.Keys(side)) {
		id, before := side[name], c.last.Ledger.Kept[name]
		ours := before.Ref != "" && c.host.refs[before.Ref] == before.ID
		waits := name == c.host.refs.branch() && id == c.host.refs[c.branch()]
		needed := slices.Contains(own, id) && !waits || within(name, "refs/tags") && id != c.host.refs[name]
		now := keptRef{ID: id}
		switch {
		case needed && ours:
			now.Ref, err = before.Ref, c.host.setRef(ctx, before.Ref, id, "box: keep")
		case needed:
			now.Ref, err = c.keep(ctx, strings.TrimPrefix(name, "refs/"), id)
			if id != c.host.refs[c.branch()] && !within(name, "refs/remotes") {
				news = append(news, now.Ref)
			}
		case ours:
			err = c.host.setRef(ctx, before.Ref, "", "")
		}
		if err != nil {
			return err
		}
		if c.last.Ledger.Kept[name] = now; id == "" {
			delete(c.last.Ledger.Kept, name)
		}
	}
	if len(news) > 3 {
		c.news.add("%d of the box's stashes, branches and tags are kept under %s/", len(news), c.namespace())
	} else if len(news) > 0 {
		c.news.add("the box's other work is kept as %s", strings.Join(news, ", "))
	}
	return nil
}

// keep creates a ref to id below refs/box/NAME, and returns the ref's name. It never
// overwrites an existing ref.
func (c *collector) keep(ctx context.Context, name, id string) (string, error) {
	ref := c.namespace() + "/" + name
	kind, _, _ := strings.Cut(name, "/")
	usual := slices.Contains([]string{"heads", "tags", "remotes", "notes", "stash"}, kind) && kind != name &&
		!strings.Contains(name, "@{") && !strings.Contains(name+"/", ".lock/") && !strings.HasSuffix(name, ".")
	if held := c.host.refs[ref]; !usual || held != "" && held != id || c.host.refs.inTheWay(ref) != "" {
		ref = c.namespace() + "/" + commitPrefix + id[:shortID]
	}
	return ref, c.host.setRef(ctx, ref, id, "box: keep")
}

// wait saves the commits of the box's HEAD that can't land, and tells the user why.
// They go on box/NAME if possible, or else below refs/box/NAME.
func (c *collector) wait(ctx context.Context, why error) error {
	q, head := c.quarantine, c.state.refs.resolve("HEAD")
	own, err := q.between(ctx, []string{head}, c.usersTips())
	switch {
	case err != nil || head != "" && head == c.last.Ledger.Waiting:
		return err
	case len(own) == 0:
		if !c.retry && c.state.refs.headRef() == c.host.refs.headRef() {
			c.news.add("your branch and staging were left as they are: %v", why)
		}
		return nil
	}
	ref := c.branch()
	if c.Worktree || c.host.refs.branch() == ref || c.host.refs.inTheWay(ref) != "" {
		ref, err = c.keep(ctx, commitPrefix+head[:shortID], head)
	} else {
		err = c.replaceWaiting(ctx, head)
	}
	if err != nil {
		return err
	}
	c.last.Ledger.Waiting = head
	if _, ok := errors.AsType[hookObstacle](why); ok && ref == c.branch() {
		why = fmt.Errorf("%w; review and take them with: box merge %s", why, c.Name)
	}
	c.news.add("the box's commits wait on %s: %v", short(ref), why)
	return nil
}

func (c *collector) replaceWaiting(ctx context.Context, head string) error {
	old := c.host.refs[c.branch()]
	dropped, err := c.quarantine.between(ctx, []string{old}, append(c.usersTips(), head))
	if err != nil {
		return err
	}
	stillInBox := slices.ContainsFunc(slices.Collect(maps.Keys(c.last.Ledger.Kept)), func(name string) bool {
		kept := c.last.Ledger.Kept[name]
		return kept.ID == old && c.host.refs[kept.Ref] == old && c.state.refs[name] == old
	})
	if len(dropped) > 0 && !stillInBox {
		ref, err := c.keep(ctx, commitPrefix+old[:shortID], old)
		if err != nil {
			return err
		}
		c.news.add("what waited on %s before is kept as %s", short(c.branch()), ref)
	}
	return c.host.setRef(ctx, c.branch(), head, "box: commits of "+c.Name)
}
