//go:build linux

package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/worktree/filter"
)

// configDeadline is short because a config that includes a FIFO blocks git forever.
const configDeadline = 2 * time.Second

// userVersion is part of the settings' cache key. It discards settings that older
// releases cached.
const userVersion = 2

var userKeys = slices.Concat(identityKeys, []string{"init.defaultbranch", "core.autocrlf"})

// userEnvironment returns the variables that decide which config git reads.
func userEnvironment() []string {
	var env []string
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func xdgGitFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git", name)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join("/", os.Getenv("HOME"), rest)
	}
	return path
}

func globalConfigFiles() []string {
	if path, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		return []string{path}
	}
	return []string{xdgGitFile("config"), expandHome("~/.gitconfig")}
}

// userSettings returns the settings that this package uses from the user's own config,
// as it applies to the project. It adds the project's SSH remotes and filters.
func (p Private) userSettings(ctx context.Context) cached[config] {
	key := fmt.Sprintf("%d %q %q %q", userVersion, p.Project, p.Readable, userEnvironment())
	file := filepath.Join(cmp.Or(p.Cache, p.Dir), fmt.Sprintf("user-%.8x.json", sha256.Sum256([]byte(key))))
	if result, ok := loadCached[config](file, key); ok {
		return result
	}
	w := watch{}
	for _, path := range append(globalConfigFiles(), cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")) {
		w.content(path)
	}
	gitDir, remotes := os.DevNull, config(nil)
	host, _ := p.locateProject(w)
	defer host.close()
	if host != nil {
		if c, err := host.config(); err == nil {
			gitDir, remotes = host.own.path("."), sshRemotes(c)
		}
	}
	user, err := p.listUserConfig(ctx, gitDir, w)
	var gaps config
	if err != nil {
		gaps = config{{incompleteKey, "true"}}
	}
	if err != nil && gitDir != os.DevNull {
		user, err = p.listUserConfig(ctx, os.DevNull, w)
	}
	if err != nil {
		user = readUserConfig()
	}
	result := cached[config]{key, w, slices.Concat(user.only(userKeys...), user.only("core.excludesfile", "core.hookspath"), filterSettings(user), gaps, remotes)}
	if _, noDir := os.Stat(p.Dir); err == nil && noDir == nil {
		_ = saveJSON(file, result) // only a cache
	}
	return result
}

// listUserConfig runs git config --list, because only git can evaluate includeIf. This
// is the only git command that sees the project's real git directory, and it runs
// nothing from there.
func (p Private) listUserConfig(ctx context.Context, gitDir string, w watch) (config, error) {
	git, err := p.Git.find()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, configDeadline)
	defer cancel()
	out, err := command{
		git: git, dir: "/", env: append(userEnvironment(), "GIT_DIR="+gitDir),
		args: []string{"config", "--list", "-z", "--show-scope", "--show-origin"},
	}.run(ctx)
	var c config
	for fields := strings.Split(out, "\x00"); len(fields) > 3; fields = fields[3:] {
		scope, origin := fields[0], strings.TrimPrefix(fields[1], "file:")
		key, value, hasValue := strings.Cut(fields[2], "\n")
		if !hasValue {
			value = "true"
		}
		s := setting{key, value}
		if (scope == "global" || scope == "system") && !within(origin, p.Project) || filter.Defines(key) {
			c = append(c, s)
		}
		w.content(origin)
		if s.Key == "include.path" || s.pattern() == "includeif.*.path" {
			// Watch the included file too. It may not exist yet, so git may not list
			// it as an origin.
			if value = expandHome(value); !filepath.IsAbs(value) {
				value = filepath.Join(filepath.Dir(origin), value)
			}
			w.content(value)
		}
		if strings.HasPrefix(key, "includeif.onbranch:") {
			w.content(filepath.Join(gitDir, "HEAD"))
		}
	}
	return c, err
}

// readUserConfig reads the global config without running git, so it follows no includes.
func readUserConfig() config {
	var all config
	for _, path := range globalConfigFiles() {
		f, _ := readRegular(os.OpenFile, path, maxText)
		c, _ := parseConfig(string(f.data))
		all = append(all, c...)
	}
	return all
}

// globalExcludes returns the patterns that the user ignores everywhere.
func (p Private) globalExcludes(user config, w watch) []byte {
	path := cmp.Or(expandHome(user.get("core.excludesfile")), xdgGitFile("ignore"))
	// Skip a file in the project, because a box could replace it with a symlink to any
	// file of the user's.
	if !filepath.IsAbs(path) || within(filepath.Clean(path), p.Project) {
		return nil
	}
	w.content(path)
	f, _ := readRegular(os.OpenFile, path, maxText)
	return f.data
}

// incompleteKey is added to the user's settings when git could not read all of the config.
const incompleteKey = "box.incomplete"
