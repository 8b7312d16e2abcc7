//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"box/worktree/filter"
)

// A FilterError means that work was left where it is, because box runs none of the user's filters.
type FilterError struct {
	Reason string
	// Next says what the user can do about it.
	Next string
}

func (e *FilterError) Error() string { return e.Reason }

// heldWork is the work that one Collect leaves in the box.
type heldWork struct {
	// head is a [FilterError] if the commit at the box's HEAD must stay in the box.
	head    error
	notices notices
	// payloads has the result of each attempt to import an LFS payload, by its id.
	payloads map[string]error
	// unstage reverses the staged changes that stay in the box while the others land.
	// It is used only for a worktree.
	unstage []change
}


func (s staged) regular() bool { return s.mode&^0o777 == 0o100000 }

// blob returns the entry's id if it is a file that a filter could apply to, or else "".
func (s staged) blob() string {
	if !s.regular() || s.flags&flagIntentToAdd != 0 {
		return ""
	}
	return s.id
}

func filterChanges(commit string, changes []change) (converted []filter.Change) {
	for _, c := range changes {
		converted = append(converted, filter.Change{Commit: commit, Path: c.path, From: c.from.blob(), To: c.to.blob()})
	}
	return converted
}

// questions returns a [filter.Repository] that runs git in s. It hides the index of s,
// because git would read attributes from there too.
func (s *scratch) questions(args ...string) filter.Repository {
	return filter.Repository{Temp: s.dir.path("."), Git: func(ctx context.Context, dir, stdin string, more ...string) (string, error) {
		c := s.in(dir).withIndex("no-index").command(slices.Concat(args, more)...)
		c.stdin, c.deadline = stdin, packDeadline // the time needed grows with the number of commits
		return c.run(ctx)
	}}
}

// screen returns a [filter.Screen] for the objects that s can read, or nil if the
// project has no filter.
func (p Private) screen(ctx context.Context, h *checkout, s *scratch) (*filter.Screen, error) {
	f := p.filters(ctx, h.repository)
	if !f.screens() {
		return nil, nil
	}
	ix, err := readIndex(h.own, s.format)
	if err = errors.Join(err, f.remember(), f.writeAttributes(s)); err != nil {
		return nil, err
	}
	global, info := f.outerAttributes()
	screen := &filter.Screen{
		Repository: s.questions(), Drivers: f.Drivers, Known: unique(h.refs.tips()), Index: map[string]string{},
		Outer: string(global) + string(info), Payload: func(string, filter.Pointer) error { return nil },
	}
	if f.repo.enabled("core.ignorecase") {
		screen.Repository = s.questions("-c", "core.ignorecase=true")
	}
	for _, e := range ix.entries {
		if id := e.staged().blob(); id != "" {
			screen.Index[string(e.path)] = id
		}
	}
	screen.UsersRules = func(paths []string) ([]filter.Rules, error) { return p.usersRules(ctx, h, screen.Repository, paths) }
	return screen, nil
}

// usersRules returns every known version of the user's .gitattributes files for paths:
// those on disk now, those that earlier commands found on disk, and those in the
// commits that the user and the box started from.
func (p Private) usersRules(ctx context.Context, h *checkout, r filter.Repository, paths []string) (versions []filter.Rules, err error) {
	project, err := openFolder(p.Project, nil)
	if err != nil {
		return nil, err
	}
	defer project.close()
	onDisk, err := rulesOnDisk(project, paths)
	if err != nil {
		return nil, err
	}
	inPlace := p
	inPlace.Worktree = false
	usersHead, err := inPlace.hostHead(ctx)
	if err != nil {
		return nil, err
	}
	last := p.loadSeeds()["."]
	heads := []string{usersHead, h.head()}
	if slices.Contains(last.Ledger.Heads, h.head()) {
		heads = append(heads, last.Ledger.Base)
	}
	commits := map[string][]string{}
	for _, commit := range nonEmpty(heads...) {
		commits[commit] = paths
	}
	committed, err := r.RulesAt(ctx, commits)
	for _, rules := range slices.Concat([]filter.Rules{onDisk}, p.loadSeenRules().Versions, slices.Collect(maps.Values(committed))) {
		if !slices.ContainsFunc(versions, func(other filter.Rules) bool { return maps.Equal(rules, other) }) {
			versions = append(versions, rules)
		}
	}
	return versions, err
}

func (c *collector) screenQuarantine(ctx context.Context) (*filter.Screen, error) {
	screen, err := c.screen(ctx, c.host, c.quarantine)
	if screen != nil {
		store := c.filters(ctx, c.host.repository).store()
		screen.Payload = func(path string, p filter.Pointer) error { return c.checkPayload(store, path, p) }
	}
	return screen, err
}

// receive copies the box's commits to the host, and returns their tips. A commit that
// bypasses a filter stays in the box with all its objects, and its refs are removed
// from side.
func (c *collector) receive(ctx context.Context, side refs) (tips []string, err error) {
	tips = c.tips()
	wanted := without(tips, c.host.refs.tips())
	if len(wanted) == 0 {
		return tips, nil
	}
	if err := c.fetch(ctx, wanted); err != nil {
		return nil, err
	}
	held, err := c.heldTips(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if len(held) > 0 {
		c.explainHeld(held, side)
		ids := slices.Collect(maps.Keys(held))
		maps.DeleteFunc(side, func(_, id string) bool { return slices.Contains(ids, id) })
		if err := errors.Join(c.dropUnpublished(), c.fetch(ctx, without(wanted, ids))); err != nil {
			return nil, err
		}
		tips = without(tips, ids)
	}
	return tips, c.host.publish(c.quarantine)
}

func (c *collector) heldTips(ctx context.Context, tips []string) (map[string]filter.Held, error) {
	screen, err := c.screenQuarantine(ctx)
	if screen == nil {
		return nil, err
	}
	return screen.Tips(ctx, tips)
}

// dropUnpublished deletes the objects in the quarantine that have not been copied to the host.
func (c *collector) dropUnpublished() error {
	q := c.quarantine.dir
	return q.walk("objects", func(name string, isDir bool) (bool, error) {
		if isDir || c.host.common.has(name) {
			return name != "objects/info", nil
		}
		return false, q.remove(name)
	})
}

func (c *collector) explainHeld(held map[string]filter.Held, side refs) {
	head, run := c.state.refs.resolve("HEAD"), "box run --name "+c.Name+" -- "
	if h, ok := held[head]; ok {
		undo := "git reset " + h.Safe[:min(len(h.Safe), shortID)]
		if h.Safe == "" {
			undo = "git update-ref -d HEAD"
		}
		c.held.head = &FilterError{printable(h.String()), c.commitYourself(h.Finding) + "; to turn the held commits back into uncommitted changes: " + run + undo}
	}
	for _, name := range slices.Sorted(maps.Keys(side)) {
		h, ok := held[side[name]]
		switch {
		case !ok || side[name] == head:
		case strings.HasPrefix(name, stashPrefix):
			c.held.notices.add("a stash stays in the box: %v; to have its changes in the files again: %sgit stash pop", h, run)
		default:
			c.held.notices.add("%s stays in the box: %v; see it with: %sgit show %s", short(name), h, run, side[name][:shortID])
		}
	}
}

// commitYourself returns a hint on how the user can commit a file that was held in the box.
func (p Private) commitYourself(f filter.Finding) string {
	if p.Worktree {
		return fmt.Sprintf("copy %q from %s to the project, and commit it with your own git", f.Path, p.Files())
	}
	return fmt.Sprintf("commit %q with your own git, outside the box", f.Path)
}

// receiveStaged copies the staged blobs of changes to the quarantine. It returns the
// changes that may be applied to the host's index.
func (c *collector) receiveStaged(ctx context.Context, changes []change) ([]change, error) {
	if err := c.fetchStaged(ctx, changes); err != nil {
		return nil, err
	}
	findings, err := c.screenStaged(ctx, changes)
	if err != nil || len(findings) == 0 {
		return changes, err
	}
	if err := c.dropUnpublished(); err != nil {
		return nil, err
	}
	if !c.Worktree {
		return nil, obstacle(fmt.Sprintf("%v; %s", findings[0], c.commitYourself(findings[0])))
	}
	// In a worktree, hold back only the filtered files. The commits still reach
	// box/NAME, and those files still count as uncommitted.
	c.news.add("some staging stays in the box: %v; %s", findings[0], c.commitYourself(findings[0]))
	held := map[string]bool{}
	for _, f := range findings {
		held[f.Path] = true
	}
	for _, ch := range changes {
		if held[ch.path] {
			c.held.unstage = append(c.held.unstage, change{ch.path, ch.to, ch.from})
		}
	}
	changes = slices.DeleteFunc(changes, func(ch change) bool { return held[ch.path] })
	return changes, c.fetchStaged(ctx, changes)
}

// landedIndex returns the box's index without the staged changes that stay in the box.
// If they were recorded as landed, the next Sync would overwrite them with the host's
// index.
func (c *collector) landedIndex(ctx context.Context) (index, error) {
	if len(c.held.unstage) == 0 {
		return c.index, nil
	}
	s, err := c.hostScratch(c.host)
	if err != nil {
		return index{}, err
	}
	defer s.close()
	if err := errors.Join(c.index.copyTo(s.dir), s.stage(ctx, c.held.unstage)); err != nil {
		return index{}, err
	}
	ix, err := readIndex(s.dir, s.format)
	return ix.unskipped(c.index.concealed), err
}

func (c *collector) screenStaged(ctx context.Context, changes []change) ([]filter.Finding, error) {
	screen, err := c.screenQuarantine(ctx)
	if screen == nil {
		return nil, err
	}
	files := map[string]string{}
	for _, e := range c.index.entries {
		if path := string(e.path); filter.IsRuleFile(path) && e.staged().blob() != "" && !slices.Contains(strings.Split(path, "/"), "..") {
			files[path] = e.staged().id
		}
	}
	rules, err := screen.RulesIn(ctx, files)
	if err != nil {
		return nil, err
	}
	findings, err := screen.Changes(ctx, filterChanges("", changes), rules)
	if err != nil || len(findings) == 0 {
		return nil, err
	}
	// A blob in the box's HEAD is either the user's own, or was screened with its commit.
	inHead, err := c.quarantine.filesAt(ctx, c.state.refs.resolve("HEAD"), nil)
	return slices.DeleteFunc(findings, func(f filter.Finding) bool { return inHead[f.Path].blob() == f.To }), err
}

// screenCommit fails if the commit that CommitAll made bypasses a filter.
func (p Private) screenCommit(ctx context.Context, h *checkout, s *scratch, commit string) error {
	screen, err := p.screen(ctx, h, s)
	if screen == nil {
		return err
	}
	held, err := screen.Tips(ctx, []string{commit})
	if why, ok := held[commit]; ok {
		next := p.commitYourself(why.Finding) + "; then take that change out of the box, and run: box merge " + p.Name
		return &FilterError{printable(why.String()), next}
	}
	return err
}
