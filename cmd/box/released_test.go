//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"box/box"
	"box/box/agent"
)

var record = flag.String("record", "", "write today's commands, flags and JSON keys to testdata/released/`RELEASE`.txt")

// A fact is one line that a script or a client may rely on. These two endings mark facts
// that a later version may improve on, by dropping the ending.
const (
	mayBeAbsent = " (may be absent)"
	required    = " (required)"
)

// TestReleased holds every command, flag and JSON key of every release.
func TestReleased(t *testing.T) {
	facts := slices.Concat(commandFacts(newRoot(nil)), outputFacts(t), toolFacts(t))
	slices.Sort(facts)
	if *record != "" {
		f, err := os.OpenFile("testdata/released/"+*record+".txt", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		must(t, err)
		_, err = fmt.Fprintln(f, strings.Join(facts, "\n"))
		must(t, err)
		must(t, f.Close())
	}
	for _, file := range releasedFiles(t, "*.txt") {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, fault := range broken(strings.Split(strings.TrimSpace(string(text)), "\n"), facts) {
			t.Errorf("%s: %s", file, fault)
		}
	}
}

// broken says what would stop working for someone who relies on the released facts.
func broken(released, now []string) (faults []string) {
	for _, fact := range released {
		better := strings.TrimSuffix(strings.TrimSuffix(fact, mayBeAbsent), required)
		if !slices.Contains(now, fact) && !slices.Contains(now, better) {
			faults = append(faults, "no longer true: "+fact)
		}
	}
	for _, fact := range now {
		// An old client sends the objects that it knows, without any new key.
		parent := fact[:max(strings.LastIndex(fact, "."), 0)] + " object"
		known := slices.Contains(released, parent) || slices.Contains(released, parent+required)
		if strings.HasSuffix(fact, required) && known && !slices.Contains(released, fact) {
			faults = append(faults, "newly required: "+fact)
		}
	}
	return faults
}

func TestBroken(t *testing.T) {
	const input, key = "mcp run: input object", "mcp run: input.box string"
	for _, tt := range []struct {
		released, now []string
		want          int
	}{
		{[]string{"a"}, []string{"a", "b"}, 0},
		{[]string{"a"}, []string{"b"}, 1},
		{[]string{"a" + mayBeAbsent}, []string{"a"}, 0},
		{[]string{"a"}, []string{"a" + mayBeAbsent}, 1},
		{[]string{input, key + required}, []string{input, key}, 0},
		{[]string{input}, []string{input, key + required}, 1},
		{nil, []string{input, key + required}, 0},
	} {
		if got := broken(tt.released, tt.now); len(got) != tt.want {
			t.Errorf("broken(%q, %q) = %q, want %d faults", tt.released, tt.now, got, tt.want)
		}
	}
}

func commandFacts(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	facts := []string{path}
	for _, alias := range cmd.Aliases {
		facts = append(facts, fmt.Sprintf("%s: alias %s", path, alias))
	}
	cmd.InitDefaultHelpFlag() // also adds the flags that cmd inherits
	cmd.InitDefaultVersionFlag()
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value := "takes a value"
		if f.NoOptDefVal != "" {
			value = "alone means " + f.NoOptDefVal
		}
		// Whether a function parses the value makes no difference to a user.
		kind := strings.NewReplacer("boolfunc", "bool", "func", "string").Replace(f.Value.Type())
		facts = append(facts, fmt.Sprintf("%s: --%s %s, %s", path, f.Name, kind, value))
		if f.Shorthand != "" {
			facts = append(facts, fmt.Sprintf("%s: -%s is --%s", path, f.Shorthand, f.Name))
		}
	})
	for _, sub := range cmd.Commands() {
		facts = append(facts, commandFacts(sub)...)
	}
	return facts
}

// TestReleasedConfig reads config files that have every key of a release. An unknown key is an error.
func TestReleasedConfig(t *testing.T) {
	for _, file := range releasedFiles(t, "*.config.json") {
		text, err := os.ReadFile(file)
		must(t, err)
		home := emptyHome(t)
		must(t, os.MkdirAll(home+"/.config/box", 0o700))
		must(t, os.WriteFile(home+"/.config/box/config.json", text, 0o600))
		must(t, os.Mkdir(home+"/datasets", 0o700))
		if config, err := box.Resolve(t.Context(), box.Options{Dir: t.TempDir()}); err != nil || len(config.Routes) == 0 {
			t.Errorf("%s: got the routes %v, %v", file, config.Routes, err)
		}
		if names, err := agent.Names(); err != nil || !slices.Contains(names, "mine") {
			t.Errorf("%s: got the agents %q, %v", file, names, err)
		}
	}
}

func releasedFiles(t *testing.T, pattern string) []string {
	files, _ := filepath.Glob("testdata/released/" + pattern)
	if len(files) == 0 {
		t.Fatalf("testdata/released has no %s", pattern)
	}
	return files
}

func emptyHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "BOX_ENGINE", "BOX_IMAGE"} {
		t.Setenv(name, "")
	}
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
