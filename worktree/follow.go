//go:build linux

package worktree

import (
	"errors"
	"maps"
	"slices"
)

// followSettings copies to the box what the host changed in its config and pattern
// files since last. It keeps the box's own changes.
func followSettings(box folder, last seed, now snapshot) error {
	for name, data := range now.files {
		var err error
		switch {
		case now.Files[name] == last.Files[name] && (name != alternatesFile || box.has(name)):
		case len(data) == 0:
			err = box.remove(name)
		default:
			err = box.write(name, data)
		}
		if err != nil {
			return err
		}
	}
	if slices.Equal(last.Config, now.Config) {
		return nil
	}
	current, err := box.readConfig("config")
	if err != nil {
		return err
	}
	return box.write("config", mergeConfig(current, last.Config, now.Config).text())
}

func mergeConfig(box, last, now config) config {
	before, after := last.byKey(), now.byKey()
	changed := func(s setting) bool { return !slices.Equal(before[s.Key], after[s.Key]) }
	merged := slices.DeleteFunc(box, changed)
	for _, s := range now {
		if changed(s) {
			merged = append(merged, s)
		}
	}
	return merged
}

// followHistory copies to the box what the host changed in its refs, HEAD and index
// since last. The box must have no commits of its own. current is the box's refs.
func followHistory(box folder, current refs, last seed, now snapshot) error {
	next := mergeRefs(current, last.Refs, now.Refs)
	hostMoved := now.Refs["HEAD"] != last.Refs["HEAD"] || now.Refs.resolve("HEAD") != last.Refs.resolve("HEAD")
	// An index only makes sense with the commit that it was staged on, so the box
	// takes the host's HEAD and index together.
	takeHead := hostMoved || next.resolve("HEAD") != current.resolve("HEAD") ||
		now.Staged != last.Staged && next.resolve("HEAD") != now.Refs.resolve("HEAD")
	if takeHead {
		next["HEAD"] = now.Refs["HEAD"]
		if branch := now.Refs.branch(); now.Refs[branch] != "" {
			next[branch] = now.Refs[branch]
		}
	}
	if now.Staged != last.Staged || next.resolve("HEAD") != current.resolve("HEAD") {
		if err := now.index.copyTo(box); err != nil {
			return err
		}
	}
	return writeRefs(box, current, next)
}

// mergeRefs returns the refs in box, with the changes from last to now applied.
func mergeRefs(box, last, now refs) refs {
	merged := refs{}
	maps.Copy(merged, box)
	for name, value := range last {
		if now[name] == "" && box[name] == value {
			delete(merged, name)
		}
	}
	for name, value := range now {
		if value != last[name] {
			merged[name] = value
		}
	}
	return merged
}

func writeRefs(box folder, current, next refs) error {
	if maps.Equal(current, next) {
		return nil
	}
	if err := box.write("packed-refs", next.packed()); err != nil {
		return err
	}
	for name, value := range current {
		// Delete the loose file of each changed ref, because it would override the packed one.
		if name == "HEAD" || next[name] == value {
			continue
		}
		if info, err := box.lstat(name); err == nil && !info.IsDir() {
			if err := box.remove(name); err != nil {
				return err
			}
		}
	}
	for name, value := range next {
		if value != current[name] && (name == "HEAD" || !isObjectID(value)) {
			if err := box.write(name, []byte(value+"\n")); err != nil {
				return err
			}
		}
	}
	return nil
}

// empty deletes the contents of a git directory. It keeps the directory itself, which
// a container may have mounted. It also keeps the submodules, which are synced
// separately.
func empty(box folder) error {
	entries, err := box.list(".")
	for _, entry := range entries {
		if entry.Name() != "modules" {
			err = errors.Join(err, box.root.RemoveAll(box.rel(entry.Name())))
		}
	}
	return err
}

const firstHead = symbolic + "refs/heads/unborn"

// initialize makes box an empty repository, and returns its refs.
func initialize(box folder) (refs, error) {
	if err := empty(box); err != nil {
		return nil, err
	}
	err := box.write("HEAD", []byte(firstHead+"\n"))
	for _, name := range []string{"objects/pack", "refs/heads", "refs/tags", "hooks", "info"} {
		err = errors.Join(err, box.mkdir(name))
	}
	return refs{"HEAD": firstHead}, err
}
