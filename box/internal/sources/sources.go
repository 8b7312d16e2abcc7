// Package sources asks package tools where they download from, so that a company's mirror works
// without being listed anywhere. It runs the tools offline and outside the project, or reads their
// files. It strips credentials from what it finds.
package sources

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const toolTimeout = 20 * time.Second

// Revision must be part of the key of a cached result. It changes whenever Discover collects more.
const Revision = "2"

// Sources holds the download settings of the package tools on one machine or in one image.
type Sources struct {
	// URLs are all the places that they download from.
	URLs []string `json:"urls"`
	// Tools are the names of the tools that gave at least one URL.
	Tools []string `json:"tools"`
	// Env and Npmrc hold the settings that differ from the tools' defaults,
	// as NAME=VALUE, to give to the same tools in a box.
	Env   []string `json:"env"`
	Npmrc []string `json:"npmrc"`
	// Incomplete means that a tool ran out of time, so it is worth asking again.
	Incomplete bool `json:"incomplete"`
}

// A System is where the tools run.
type System struct {
	LookPath func(name string) (string, error)
	Env      []string
}

// ask runs a tool and returns what it prints, or nothing if it is missing or fails.
type ask func(program string, args ...string) string

// Discover asks every tool that is installed.
func Discover(ctx context.Context, system System) Sources {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	run := func(program string, args ...string) string {
		path, err := system.LookPath(program)
		if err != nil {
			return ""
		}
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Dir, cmd.WaitDelay = "/", time.Second
		cmd.Env = append(slices.Clip(system.Env), "GOTOOLCHAIN=local", "NPM_CONFIG_UPDATE_NOTIFIER=false", "NPM_CONFIG_LOGS_MAX=0", "COREPACK_ENABLE_NETWORK=0")
		output, _ := cmd.Output()
		return string(output)
	}

	fromFiles := func(read func(fs.FS) Sources, programs ...string) func(ask) Sources {
		return func(ask) Sources {
			for _, program := range programs {
				if _, err := system.LookPath(program); err == nil {
					return read(os.DirFS("/"))
				}
			}
			return Sources{}
		}
	}

	tools := []struct {
		name string
		ask  func(ask) Sources
	}{
		{"go", askGo}, {"npm", askNpm}, {"pip", askPip}, {"apt", askApt}, {"conda", askConda},
		{"apk", fromFiles(readApk, "apk")}, {"dnf", fromFiles(readDnf, "dnf", "dnf5", "microdnf", "yum")},
	}
	answers := make([]Sources, len(tools))
	var wg sync.WaitGroup
	for i, tool := range tools {
		wg.Go(func() { answers[i] = tool.ask(run) })
	}
	wg.Wait()

	all := Sources{Incomplete: ctx.Err() != nil}
	for i, s := range answers {
		all.URLs, all.Env, all.Npmrc = append(all.URLs, s.URLs...), append(all.Env, s.Env...), append(all.Npmrc, s.Npmrc...)
		if len(s.URLs) > 0 {
			all.Tools = append(all.Tools, tools[i].name)
		}
	}
	all.URLs = slices.Compact(slices.Sorted(slices.Values(all.URLs)))
	return all
}

// add records an HTTP URL, and returns it without credentials. It returns ""
// for anything else.
func (s *Sources) add(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	s.URLs = append(s.URLs, u.Scheme+"://"+u.Host)
	path := u.Path
	if rest, ok := strings.CutPrefix(path, "/t/"); ok { // conda puts a token in /t/TOKEN/
		_, rest, _ = strings.Cut(rest, "/")
		path = "/" + rest
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}).String()
}

// set gives value to each variable, unless it is empty.
func (s *Sources) set(value string, names ...string) {
	for _, name := range names {
		if value != "" {
			s.Env = append(s.Env, name+"="+value)
		}
	}
}
