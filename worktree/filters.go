//go:build linux

package worktree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"box/worktree/filter"
)

const (
	// filtersTarget is where filtersFolder is mounted in a box.
	filtersTarget = "/.box/filters"
	// lfsTarget is where the project's LFS store is mounted in a box. It is next to
	// the alternates, because git-lfs looks for payloads there too.
	lfsTarget = "/.box/objects/lfs"

	systemAttributes = "/etc/gitattributes"
)

func (p Private) filtersFolder() string { return filepath.Join(p.Dir, "filters") }
func (p Private) driversFile() string   { return filepath.Join(p.Dir, "filter-names.json") }
func (p Private) missingFile() string   { return filepath.Join(p.Dir, "lfs-missing") }

// filterSettings returns the settings that [Private.filters] needs. It drops
// the commands of opaque filters, which may hold a password.
func filterSettings(c config) config {
	kept := c.only("lfs.storage", "core.attributesfile")
	for _, s := range c {
		if _, name, variable := s.split(); filter.Defines(s.Key) {
			if name != filter.LFS && variable != "required" && s.Value != "" {
				s.Value = "?"
			}
			kept = append(kept, s)
		}
	}
	return kept
}

// filters describes the filters that the host's git applies in one repository.
type filters struct {
	filter.Drivers
	p          Private
	host       *repository // may be nil
	user, repo config
}

// filters returns the filters of host, which may be nil.
func (p Private) filters(ctx context.Context, host *repository) filters {
	user := p.userSettings(ctx).Value
	f := filters{p: p, host: host, user: user}
	f.Incomplete = user.enabled(incompleteKey)
	if host != nil {
		f.repo, _ = host.config() // every caller reads the config too, and reports the error
	}
	for _, s := range slices.Concat(user, f.repo) {
		f.Add(s.Key, s.Value)
	}
	for _, name := range p.seenDrivers() {
		f.Add("filter."+name+".clean", "?")
	}
	return f
}

// seenDrivers lists the opaque filters that were defined at any time in the box's
// life. Without this list, git-crypt lock, which removes its filter from the config,
// would let held commits leave the box.
func (p Private) seenDrivers() (names []string) {
	_ = loadJSON(p.driversFile(), &names) // most boxes have none
	return names
}

func (f filters) remember() error {
	if names := f.Opaque(); len(without(names, f.p.seenDrivers())) > 0 {
		return saveJSON(f.p.driversFile(), names)
	}
	return nil
}

func (f filters) programs() (host, box filter.Program) {
	if f.p.Filter == nil {
		return nil, nil
	}
	return f.p.Filter()
}

func (f filters) hasLFS() bool { return f.Kind(filter.LFS) == filter.Native }

// store returns the host's LFS store, or "". A repository's config may name a store
// outside its git directory only if that store exists. Otherwise an untrusted config
// could make box create folders anywhere.
func (f filters) store() filter.Store {
	if f.host == nil {
		return ""
	}
	common, named := f.host.common.path("."), f.repo.get("lfs.storage")
	path := cmp.Or(named, f.user.get("lfs.storage"), "lfs")
	if !filepath.IsAbs(path) { // git-lfs does not expand ~ here
		path = filepath.Join(common, path)
	}
	f.host.common.watch.identity(path)
	f.host.common.watch.identity(path + "/objects")
	physical, err := filepath.EvalSymlinks(path)
	if absent(err) && (named == "" || filepath.Dir(path) == common) {
		return filter.Store(path)
	}
	if info, _ := os.Lstat(physical + "/objects"); err != nil || !within(physical, common) && (info == nil || !info.IsDir()) {
		return ""
	}
	return filter.Store(physical)
}

// usesLFS reports whether the LFS filter is defined and the host or the box has an LFS
// store. The filter alone proves little: many systems define it for all repositories.
func (f filters) usesLFS() bool {
	_, err := os.Lstat(string(f.store()))
	_, boxErr := os.Lstat(filepath.Join(f.p.gitDir(), "lfs"))
	return f.hasLFS() && (err == nil || boxErr == nil)
}

// screens reports whether the box's commits must be checked for bypassing a filter.
func (f filters) screens() bool { return f.AnyOpaque() || f.usesLFS() }

func driverConfig(name string, program filter.Program, o filter.Options) config {
	if len(program) == 0 {
		return nil
	}
	return config{{"filter." + name + ".process", program.Command(o)}, {"filter." + name + ".required", "true"}}
}

// hostConfig returns the config that makes the box binary the LFS filter of a scratch.
// With boxFiles, which is for a box's worktree, the filter also stores new payloads
// and lists the missing ones.
func (f filters) hostConfig(boxFiles bool) config {
	if !f.hasLFS() {
		return nil
	}
	o := filter.Options{Store: f.store()}
	if boxFiles {
		o.Keep, o.Missing = true, f.p.missingFile()
	}
	program, _ := f.programs()
	return driverConfig(filter.LFS, program, o)
}

// attributes returns the system's attributes file followed by the file at path. If
// path is "", it uses the user's default attributes file.
func (f filters) attributes(path string) []byte {
	var text []byte
	for _, path := range []string{systemAttributes, absolute(f.p.Project, cmp.Or(path, xdgGitFile("attributes")))} {
		if f.host != nil {
			f.host.common.watch.content(path)
		}
		got, _ := readRegular(os.OpenFile, path, maxText) // like git, skip a file that can't be read
		text = append(append(text, got.data...), '\n')
	}
	return text
}

// outerAttributes returns the attributes from outside the work tree. global has lower
// precedence than the .gitattributes files, and info has higher.
func (f filters) outerAttributes() (global, info []byte) {
	if f.host != nil {
		info, _ = f.host.common.read("info/attributes", maxText)
	}
	return f.attributes(cmp.Or(f.repo.get("core.attributesfile"), f.user.get("core.attributesfile"))), info
}

// writeAttributes copies the outerAttributes into s. Git finds the global ones because
// the folder of s is also its HOME.
func (f filters) writeAttributes(s *scratch) error {
	global, info := f.outerAttributes()
	return errors.Join(s.dir.write(".config/git/attributes", global), s.dir.write("info/attributes", info))
}

// mountFilters returns the config that makes the box's git run the box binary for
// every filter. It also mounts the files that those filters read.
func (p Private) mountFilters(ctx context.Context, name string, host *repository, layout *Layout) (c config, err error) {
	f := p.filters(ctx, host)
	if !f.hasLFS() && !f.AnyOpaque() {
		return nil, nil
	}
	if err := f.remember(); err != nil {
		return nil, err
	}
	_, program := f.programs()
	if f.hasLFS() {
		c = driverConfig(filter.LFS, program, filter.Options{Store: f.mountStore(name, layout), InBox: true})
	}
	var pairs string
	if !p.Worktree && f.AnyOpaque() {
		pairs = filtersTarget + "/pairs"
	}
	for _, driver := range f.Opaque() {
		c = append(c, driverConfig(driver, program, filter.Options{Name: driver, Pairs: pairs})...)
	}
	// The box gets a copy of the user's global attributes file. If that file is in the
	// project, the box reads it directly.
	named := f.user.get("core.attributesfile")
	path := absolute(p.Project, cmp.Or(f.repo.get("core.attributesfile"), named, xdgGitFile("attributes")))
	var global []byte
	if within(path, p.Project) {
		c = append(c, setting{"core.attributesfile", path})
	} else if text := f.attributes(named); path == absolute(p.Project, cmp.Or(named, xdgGitFile("attributes"))) && bytes.Contains(text, []byte("filter")) {
		global = text
		c = append(c, setting{"core.attributesfile", filtersTarget + "/attributes"})
	}
	if pairs == "" && global == nil {
		return c, nil
	}
	layout.mount(Mount{Source: p.filtersFolder(), Target: filtersTarget})
	if global != nil {
		return c, saveFile(filepath.Join(p.filtersFolder(), "attributes"), global)
	}
	return c, os.MkdirAll(p.filtersFolder(), 0o700)
}

// mountStore mounts the host's LFS payloads, if there are any, and returns the store's
// path in the box.
func (f filters) mountStore(name string, layout *Layout) filter.Store {
	target, store := filter.Store(lfsTarget), f.store()
	if name != "." {
		target = filter.Store(fmt.Sprintf("%s-%.6x", lfsTarget, sha256.Sum256([]byte(name))))
	}
	if info, err := os.Lstat(store.Objects()); store == "" || err != nil || !info.IsDir() {
		return target
	}
	// A store outside .git may serve other projects too, so the box must be allowed to read it.
	if within(string(store), f.host.common.path(".")) || f.p.mayRead(store.Objects()) {
		layout.mount(Mount{Source: store.Objects(), Target: target.Objects()})
	} else {
		layout.Notices.add("git in the box can't read the LFS store, so it checks out pointers: %v", outsideError(store))
	}
	return target
}
