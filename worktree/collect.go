//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// Collect copies the box's commits, staging, stashes and other branches to the host,
// and returns the notices that the user has not seen yet. It is safe while processes
// run in the box, and a failure loses nothing. It starts no process if the box's git
// directory is unchanged.
func (p Private) Collect(ctx context.Context) (notices []string, err error) {
	notices, err = p.collectGit(ctx)
	return append(notices, p.hookNews(ctx)...), err
}

func (p Private) collectGit(ctx context.Context) (notices []string, err error) {
	p.recoverLocks(ctx)
	if _, ok := loadCached[[]string](p.collectedFile(), p.collectedKey()); ok {
		return nil, nil
	}
	box, err := openFolder(p.gitDir(), watch{})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer box.close()
	unlock, err := p.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := collector{Private: p, box: box, seeds: p.loadSeeds()}
	c.last = c.seeds["."]
	c.importPayloads(ctx)
	if err := errors.Join(c.rescueGuesses(), c.run(ctx)); err != nil {
		return c.news, fmt.Errorf("bring back the box's commits: %w", err)
	}
	before, _ := loadCached[[]string](p.collectedFile(), p.collectedKey())
	result := cached[[]string]{p.collectedKey(), box.watch, c.stranded(ctx, before.Value)}
	if c.retry || c.held.head != nil {
		result.Key = ""
	}
	return c.news, errors.Join(c.held.head, saveJSON(p.collectedFile(), result))
}

// collectedKey is the cache key of Collect's result. Its version number discards the
// results of older releases, which left LFS payloads in the box.
func (p Private) collectedKey() string { return "2 " + p.Project }

// collector holds the state of a Collect that found the box changed.
type collector struct {
	Private
	box   folder
	seeds map[string]seed
	last  seed
	news  notices
	retry bool // a temporary failure, such as a busy host: the next Collect tries again
	held  heldWork

	state boxState
	index index
	host  *checkout
	// quarantine is a scratch with the host's objects, plus those of the box that
	// passed git's checks.
	quarantine *scratch
}

func (c *collector) run(ctx context.Context) (err error) {
	if c.state, err = readBox(c.box); err != nil || c.state.refs == nil || c.last.Refs == nil {
		return err
	}
	if c.index, err = readIndex(c.box, c.last.Config.format()); err != nil {
		return err
	}
	c.index = c.index.unskipped(c.loadConcealment().Skipped["."])
	if !c.moved() && len(c.sideRefs()) == 0 {
		return nil
	}
	_, unlock, err := c.lockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if c.host, err = c.openHost(ctx); err != nil {
		return err
	}
	defer c.host.close()
	var gone []string
	if c.last, gone, err = c.verify(ctx, ".", c.box, c.host.repository, c.last); err != nil {
		return err
	}
	c.state.tips = without(c.state.tips, gone)
	moved, side := c.moved(), c.sideRefs()
	if c.quarantine, err = c.hostScratch(c.host); err != nil {
		return err
	}
	defer c.quarantine.close()
	tips, err := c.receive(ctx, side)
	if err != nil {
		return err
	}
	if moved && c.held.head == nil {
		if err := c.bringHead(ctx); err != nil {
			return err
		}
	}
	if err := c.keepSide(ctx, side); err != nil {
		return err
	}
	if c.last.Ledger.Seen = c.position(); c.retry || c.held.head != nil {
		c.last.Ledger.Seen = ""
	}
	c.last.Borrowed = without(unique(tips, gone), c.last.Refs.tips())
	if err := c.save(); err != nil {
		return err
	}
	// Pin now, so that the next command doesn't have to start git for it.
	ix, err := readIndex(c.host.own, c.quarantine.format)
	if err != nil {
		return err
	}
	return c.pin(ctx, ".", c.host, slices.Concat(tips, c.host.refs.shared().tips()), &ix)
}

// position summarizes the box's HEAD and staging, for comparison with [ledger.Seen].
func (c *collector) position() string {
	return fmt.Sprint(c.state.refs["HEAD"], " ", c.state.refs.resolve("HEAD"), " ", c.index.staged, " ", c.midRebase())
}

// moved reports whether the box changed its HEAD or staging in a way that Collect has
// not handled yet.
func (c *collector) moved() bool {
	return c.position() != c.last.Ledger.Seen && (c.state.refs.resolve("HEAD") != c.last.Refs.resolve("HEAD") || c.index.staged != c.last.Staged)
}

func (c *collector) save() error {
	c.seeds["."] = c.last
	return saveJSON(c.seedsFile(), c.seeds)
}

// midRebase reports whether HEAD is detached by an unfinished operation, such as a
// rebase or bisect. Its commit is then only an intermediate step.
func (c *collector) midRebase() bool {
	return c.state.refs.branch() == "" && slices.ContainsFunc(unfinished, c.box.has)
}

// tips lists the commits that Collect must save on the host.
func (c *collector) tips() []string {
	head := c.state.refs["HEAD"]
	named := maps.Clone(c.state.refs)
	delete(named, "HEAD")
	if c.midRebase() && !slices.Contains(named.tips(), head) {
		return without(c.state.tips, []string{head})
	}
	return c.state.tips
}

// stranded adds a notice for each piece of work that stays in the box, unless that
// notice is in told. It returns all notices that apply now, old and new.
func (c *collector) stranded(ctx context.Context, told []string) []string {
	all := c.held.notices
	names, _ := modules(c.box)
	host, _ := c.locate(nil)
	defer host.close()
	for _, name := range names {
		box, last := c.box.sub(name), c.seeds[name]
		if name == "." && last.Refs != nil {
			continue
		}
		state, err := readBox(box)
		if err != nil || len(without(state.tips, slices.Concat(last.Refs.tips(), last.Borrowed))) == 0 {
			continue
		}
		text := fmt.Sprintf("commits in the submodule %s stay in the box; push them from there", strings.TrimPrefix(name, "modules/"))
		if name == "." {
			text = "the box made a repository of its own, and its commits stay in the box"
		}
		if slices.Contains(told, printable(text)) {
			all.add("%s", text)
		} else if n, err := c.countCommits(ctx, box, state, host.module(name), last); err != nil || n > 0 {
			all.add("%s", text)
		}
	}
	c.news = append(c.news, without(unique(all), told)...)
	return all
}
