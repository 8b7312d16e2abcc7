//go:build linux

package box

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/guest"
)

const (
	shellTimeout   = 10 * time.Second
	maxShellOutput = 1 << 20
)

// startupFiles are where installers tell a shell about themselves.
var startupFiles = []string{".profile", ".bash_profile", ".bash_login", ".bashrc", ".zshenv", ".zprofile", ".zshrc"}

// environment is a command's, with what the devcontainer user's shell would add to it.
func (s setup) environment(ctx context.Context) []string {
	env := environment(commandEnv(s.box.Name(), s.plan, s.run, s.box.state.userZone(), s.shellEnv(ctx)))
	env.add(s.plan.Env...)
	s.box.provideUserFiles(&env)
	return env
}

// shellEnv asks the shell again only when one of its files has changed, since
// that can take longer than all the rest of a start.
func (s setup) shellEnv(ctx context.Context) []string {
	img := s.run.Image
	if img.Host || img.Runtime.Probe == "" {
		return nil
	}
	env := probeEnv(s.box.Name(), s.plan, s.run)
	key := []string{s.run.ImageID, img.Runtime.Probe, digest(env)}
	for _, name := range startupFiles {
		key = append(key, disk.Version(filepath.Join(s.box.state.file(homeFolder), name)))
	}
	var cache struct {
		Key string
		Env []string
	}
	if readJSON(s.file(shellFile), &cache) == nil && cache.Key == digest(key) {
		return cache.Env
	}
	cache.Key, cache.Env = digest(key), changes(env, s.askShell(ctx, env))
	if ctx.Err() == nil && os.MkdirAll(s.file(""), 0o700) == nil {
		writeCache(s.file(shellFile), cache)
	}
	return cache.Env
}

// askShell returns nothing if the image has no shell, or that fails or hangs.
func (s setup) askShell(ctx context.Context, env environment) environment {
	limited, cancel := context.WithTimeout(ctx, shellTimeout)
	defer cancel()
	shell := cmp.Or(env.get("SHELL"), s.run.Image.Account.Shell)
	if name := path.Base(shell); shell == "" || name == "nologin" || name == "false" {
		shell = "/bin/sh"
	}
	// The shell's files may print too.
	mark := rand.Text()
	script := "printf " + mark + "; cat /proc/self/environ; printf " + mark
	var output boundedBuffer
	_ = s.plan.Reporter.during("reading the shell's environment", func(func(string)) error {
		_, err := s.box.guest.Run(limited, s.box.limited(guest.Command{
			Args: []string{shell, s.run.Image.Runtime.Probe, script}, Env: env, Dir: boxHome(s.plan.project),
			Stdout: &output, Stderr: &boundedBuffer{},
		}))
		return err
	})
	if parts := strings.Split(output.text.String(), mark); len(parts) == 3 {
		return strings.Split(parts[1], "\x00")
	}
	if limited.Err() != nil && ctx.Err() == nil {
		s.plan.Reporter.notice(shell + " did not start within " + shellTimeout.String() + ", so commands lack what its files add to the environment")
	}
	return nil
}

// changes returns what a shell set, less what is only about that shell.
func changes(before, after environment) (changed []string) {
	for _, pair := range after {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || slices.Contains(before, pair) || slices.Contains([]string{"", "_", "PWD", "OLDPWD", "SHLVL", "PS1"}, name) {
			continue
		}
		if name == "PATH" {
			pair = "PATH=" + restorePath(value, before.get("PATH"))
		}
		changed = append(changed, pair)
	}
	return changed
}

// restorePath puts back the image's entries, which /etc/profile often drops.
// Each goes after the entry that it followed in the image.
func restorePath(shell, image string) string {
	entries, next := filepath.SplitList(shell), 0
	for _, entry := range filepath.SplitList(image) {
		if i := slices.Index(entries, entry); i >= 0 {
			next = i + 1
		} else {
			entries, next = slices.Insert(entries, next, entry), next+1
		}
	}
	return strings.Join(entries, ":")
}

// A boundedBuffer drops what it has no room for.
type boundedBuffer struct{ text bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.text.Write(p[:min(len(p), maxShellOutput-b.text.Len())])
	return len(p), nil
}
