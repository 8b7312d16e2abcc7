//go:build linux

package box

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"box/box/internal/sources"
)

// accountVariable tells roleAccount whom to look for.
const accountVariable = "BOX_ACCOUNT"

// An account is a line of an image's /etc/passwd. The zero value is none.
type account struct {
	Name, Home, Shell string
	UID               int
	// HasSh says that the image can run the steps of a build.
	HasSh bool
}

func (m *maker) imageSources(ctx context.Context, id string) (sources.Sources, error) {
	return survey(ctx, m, roleSources, id, "", func(s sources.Sources) bool { return !s.Incomplete })
}

// account takes a user as a Dockerfile's USER does.
func (m *maker) account(ctx context.Context, id, user string) (account, error) {
	name, _, _ := strings.Cut(cmp.Or(user, "root"), ":")
	a, err := survey(ctx, m, roleAccount, id, name, func(account) bool { return true })
	if strings.ContainsAny(a.Name+a.Home+a.Shell, ":\n") || !path.IsAbs(a.Home) {
		return account{}, err
	}
	a.Home = path.Clean(a.Home)
	return a, err
}

// survey asks an image a question, once, in a container with no network and
// nothing of the user's.
func survey[T any](ctx context.Context, m *maker, r role, id, user string, lasting func(T) bool) (found T, err error) {
	cache := filepath.Join(m.cacheDir, "images", id, digest(string(r)+user+sources.Revision)+".json")
	if readJSON(cache, &found) == nil {
		return found, nil
	}
	spec := m.self.as(r, id)
	spec.Labels, spec.Scratch, spec.PlainIDs = state{m.host, ".survey"}.labels(), []string{"/tmp"}, true
	spec.Env = append(spec.Env, "HOME=/tmp", accountVariable+"="+user)
	err = m.plan.Reporter.during("looking at the image", func(func(string)) error {
		output, err := runOnce(ctx, m.engine, spec)
		if err != nil {
			return cmp.Or(context.Cause(ctx), m.probe(ctx, m.engine), problem(startHint, "the image does not start: %w", err))
		}
		return json.Unmarshal([]byte(output), &found)
	})
	if err == nil && lasting(found) {
		writeCache(cache, found)
	}
	return found, err
}

func printSources(ctx context.Context) error {
	system := sources.System{LookPath: exec.LookPath, Env: os.Environ()}
	return json.NewEncoder(os.Stdout).Encode(sources.Discover(ctx, system))
}

func printAccount(context.Context) error {
	passwd, _ := os.ReadFile("/etc/passwd") // an image need not have one
	a := findAccount(string(passwd), os.Getenv(accountVariable))
	_, err := exec.LookPath("/bin/sh")
	a.HasSh = err == nil
	return json.NewEncoder(os.Stdout).Encode(a)
}

func findAccount(passwd, nameOrID string) account {
	for line := range strings.Lines(passwd) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) != 7 || nameOrID != fields[0] && nameOrID != fields[2] {
			continue
		}
		if uid, err := strconv.Atoi(fields[2]); err == nil {
			return account{Name: fields[0], UID: uid, Home: fields[5], Shell: fields[6]}
		}
	}
	return account{}
}
