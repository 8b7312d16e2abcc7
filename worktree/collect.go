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

// Collect brings the box's commits, staging, stashes and side branches to the
// host, and returns what is news to the user. Processes may be running in the
// box. It starts none if the box's git is unchanged, and a failure loses nothing.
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
		return c.news.Notices, fmt.Errorf("bring back the box's commits: %w", err)
	}
	before, _ := loadCached[[]string](p.collectedFile(), p.collectedKey())
	result := cached[[]string]{p.collectedKey(), box.watch, c.stranded(ctx, before.Value)}
	if c.retry || c.held.head != nil {
		result.Key = ""
	}
	return c.news.Notices, errors.Join(c.held.head, saveJSON(p.collectedFile(), result))
}

// collectedKey has a version, since an older box left LFS payloads behind.
func (p Private) collectedKey() string { return "2 " + p.Project }

// collector is one Collect that found something changed.
type collector struct {
	Private
	box   folder
	seeds map[string]seed
	last  seed
	news  Layout
	retry bool // the host was busy
	held  heldWork

	state boxState
	index index
	host  *checkout
	// quarantine has the host's objects and those of the box that passed the checks.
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
	// Pinning now spares the next command a git process.
	ix, err := readIndex(c.host.own, c.quarantine.format)
	if err != nil {
		return err
	}
	return c.pin(ctx, ".", c.host, slices.Concat(tips, c.host.refs.shared().tips()), &ix)
}

// position sums up the box's HEAD and staging.
func (c *collector) position() string {
	return fmt.Sprint(c.state.refs["HEAD"], " ", c.state.refs.resolve("HEAD"), " ", c.index.staged, " ", c.midRebase())
}

// moved reports whether the box's HEAD or staging is still to be dealt with.
func (c *collector) moved() bool {
	return c.position() != c.last.Ledger.Seen && (c.state.refs.resolve("HEAD") != c.last.Refs.resolve("HEAD") || c.index.staged != c.last.Staged)
}

func (c *collector) save() error {
	c.seeds["."] = c.last
	return saveJSON(c.seedsFile(), c.seeds)
}

// midRebase reports whether HEAD is only passing through its commit.
func (c *collector) midRebase() bool {
	return c.state.refs.branch() == "" && slices.ContainsFunc(unfinished, c.box.has)
}

// tips lists what is to be safe on the host once Collect is done.
func (c *collector) tips() []string {
	head := c.state.refs["HEAD"]
	named := maps.Clone(c.state.refs)
	delete(named, "HEAD")
	if c.midRebase() && !slices.Contains(named.tips(), head) {
		return without(c.state.tips, []string{head})
	}
	return c.state.tips
}

// stranded tells, once, of work that stays in the box. It returns all that holds now.
func (c *collector) stranded(ctx context.Context, told []string) []string {
	all := Layout{Notices: c.held.notices}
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
			all.notice("%s", text)
		} else if n, err := c.countCommits(ctx, box, state, host.module(name), last); err != nil || n > 0 {
			all.notice("%s", text)
		}
	}
	c.news.Notices = append(c.news.Notices, without(unique(all.Notices), told)...)
	return all.Notices
}
