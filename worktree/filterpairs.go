//go:build linux

package worktree

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"box/worktree/filter"
	"box/worktree/safefile"
)

// maxRuleVersions is the most versions of the .gitattributes files that seenRules keeps.
const maxRuleVersions = 8

func (p Private) pairsFolder() string   { return filepath.Join(p.filtersFolder(), "pairs") }
func (p Private) pairsCache() string    { return filepath.Join(p.Dir, "filter-pairs.json") }
func (p Private) seenRulesFile() string { return filepath.Join(p.Dir, "filter-rules.json") }

// seenRules holds the project's .gitattributes files as each command found them on
// disk. They are saved because they may be uncommitted, and a box in place can delete
// them.
type seenRules struct {
	Epoch    string         `json:"epoch"`
	Versions []filter.Rules `json:"versions"`
}

func (p Private) loadSeenRules() (seen seenRules) {
	_ = loadJSON(p.seenRulesFile(), &seen) // most boxes have none
	return seen
}

// rulesOnDisk returns the .gitattributes files in dir that could apply to paths. Like
// git, it skips symlinks.
func rulesOnDisk(dir folder, paths []string) (filter.Rules, error) {
	rules := filter.Rules{}
	for _, name := range filter.RuleFiles(paths) {
		if info, err := dir.lstat(name); err == nil && info.Mode().IsRegular() {
			text, err := dir.read(name, maxText)
			if err != nil {
				return nil, err
			}
			rules[name] = string(text)
		}
	}
	return rules, nil
}

// PrepareFilters records [filter.Pairs] for the project's filtered files, so that the
// box's git sees them as unchanged. It leaves out hidden, the paths that the box can't
// read. It returns notices for the user.
//
// Call it after Sync, while no process is running in the box.
func (p Private) PrepareFilters(ctx context.Context, hidden []string) (notices []string, err error) {
	if p.Worktree {
		return p.missingPayloads(), nil
	}
	if _, err := os.Lstat(p.filtersFolder()); absent(err) {
		return nil, nil
	}
	key := fmt.Sprintf("%q %q", hidden, userEnvironment())
	if _, ok := loadCached[bool](p.pairsCache(), key); ok {
		return nil, nil
	}
	user := p.userSettings(ctx)
	seen := maps.Clone(user.Watch)
	host, err := p.locate(seen)
	if host == nil {
		return nil, err
	}
	defer host.close()
	names, err := modules(host.own)
	if err != nil {
		return nil, err
	}
	project, err := openFolder(p.Project, seen)
	if err != nil {
		return nil, err
	}
	defer project.close()
	var entries []filter.Staged
	for _, name := range names {
		some, failed := p.filteredEntries(ctx, p.filters(ctx, host.module(name)), project, name)
		entries, err = append(entries, some...), errors.Join(err, failed)
	}
	isHidden := setOf(hidden)
	pairs := filter.LoadPairs(p.pairsFolder())
	if err = errors.Join(err, pairs.Record(p.Project, entries, func(path string) bool { return inAny(path, isHidden) })); err != nil {
		return nil, err
	}
	return nil, saveJSON(p.pairsCache(), cached[bool]{Key: key, Watch: seen})
}

// filteredEntries lists the index entries that have an opaque filter, in the project
// or in one submodule.
func (p Private) filteredEntries(ctx context.Context, f filters, project folder, module string) (entries []filter.Staged, err error) {
	if f.host == nil || !f.AnyOpaque() {
		return nil, nil
	}
	top := "."
	if module != "." {
		top = filepath.Join(".git", module, f.repo.get("core.worktree"))
	}
	ix, err := readIndex(f.host.own, f.repo.format())
	if err != nil || !filepath.IsLocal(top) {
		return nil, err
	}
	files := slices.DeleteFunc(ix.entries, func(e indexEntry) bool {
		return !e.staged().regular() || e.flags&(flagStage|flagIntentToAdd) != 0 || !filepath.IsLocal(string(e.path))
	})
	paths := []string{"."}
	for _, e := range files {
		paths = append(paths, string(e.path))
	}
	rules, err := rulesOnDisk(project.sub(top), paths)
	if err == nil && module == "." {
		err = p.rememberRules(rules)
	}
	if err != nil {
		return nil, err
	}
	s, err := p.newScratch(append(baseConfig(f.repo.format()), f.repo.only("core.ignorecase")...))
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := f.writeAttributes(s); err != nil {
		return nil, err
	}
	names, err := s.questions().Filters(ctx, rules, paths[1:])
	for _, e := range files {
		if name := names[string(e.path)]; f.Kind(name) == filter.Opaque {
			number := func(at int) int64 { return int64(binary.BigEndian.Uint32(e.stat[at:])) }
			entries = append(entries, filter.Staged{
				Filter: name, Path: filepath.Join(top, string(e.path)), Blob: e.staged().id, Size: number(36),
				Changed: time.Unix(number(0), number(4)), Modified: time.Unix(number(8), number(12)), Indexed: ix.main.modified,
			})
		}
	}
	return entries, err
}

// rememberRules adds rules to seenRules. Past the limit, it keeps the first version
// since the user's last commit, and the latest ones.
func (p Private) rememberRules(rules filter.Rules) error {
	seen := p.loadSeenRules()
	if epoch := p.Epoch(); epoch != seen.Epoch {
		seen = seenRules{Epoch: epoch}
	}
	if slices.ContainsFunc(seen.Versions, func(old filter.Rules) bool { return maps.Equal(old, rules) }) {
		return nil
	}
	if seen.Versions = append(seen.Versions, rules); len(seen.Versions) > maxRuleVersions {
		seen.Versions = slices.Delete(seen.Versions, 1, 2)
	}
	return saveJSON(p.seenRulesFile(), seen)
}

// rescueGuesses saves each [filter.Guess] that the box's git has overwritten. Git took
// the file for unchanged, but it may have held an edit of the user's. The copies go in
// the project's .git, because they must outlast the box.
func (c *collector) rescueGuesses() error {
	guesses := filter.LoadPairs(c.pairsFolder()).Guesses()
	if len(guesses) == 0 {
		return nil
	}
	staged := map[string]bool{}
	ix, _ := readIndex(c.box, c.last.Config.format()) // on failure, more files are saved
	for _, e := range ix.entries {
		staged[e.staged().id] = true
	}
	host, err := c.locate(nil)
	if host == nil {
		return err
	}
	defer host.close()
	project, err := openFolder(c.Project, nil)
	if err != nil {
		return err
	}
	defer project.close()
	for _, g := range guesses {
		name := filepath.Join("box-saved", g.Content.OID[:shortID], filepath.Base(g.Path))
		if staged[g.Blob] || host.common.has(name) || g.Content.Matches(project.root, g.Path) {
			continue
		}
		data, err := safefile.ReadFile(g.Copy, g.Content.Size)
		if err == nil {
			err = host.common.replace(name, file{data: data}, 0o600)
		}
		if err != nil {
			return fmt.Errorf("save %q as the box found it: %w", g.Path, err)
		}
		c.news.add("git in the box replaced %q, which you may have edited; it is saved as %s", g.Path, host.common.path(name))
	}
	return nil
}

// missingPayloads returns a notice about the files that a worktree's checkout left as
// LFS pointers. It returns that notice only once.
func (p Private) missingPayloads() []string {
	list, _ := safefile.ReadFile(p.missingFile(), maxText)
	paths := unique(fields(string(list)))
	if len(paths) == 0 {
		return nil
	}
	_ = os.Remove(p.missingFile()) // on failure, the notice is repeated
	var news notices
	news.add("the project lacks the LFS content of %s, so the box has pointers instead; git lfs fetch on the host gets it for the next box", firstOf(paths))
	return news
}

func firstOf(paths []string) string {
	if len(paths) == 1 {
		return fmt.Sprintf("%q", paths[0])
	}
	return fmt.Sprintf("%q and %d more", paths[0], len(paths)-1)
}
