//go:build linux

package box

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/inside"
	"box/box/internal/userenv"
)

// inherited are the only variables of the host's that enter a box unasked.
var inherited = append([]string{
	"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "LC_TERMINAL", "LC_TERMINAL_VERSION", "TERMINAL_EMULATOR",
	"VTE_VERSION", "KONSOLE_VERSION", "NCURSES_NO_UTF8_ACS", "COLUMNS", "LINES",
	"COLORTERM", "COLORFGBG", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "FORCE_HYPERLINK",
	"TZ", "LANGUAGE",
}, userenv.LocaleVariables...)

// environment is a list of NAME=VALUE in which each name occurs once.
type environment []string

func (e environment) index(name string) int {
	return slices.IndexFunc(e, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func (e environment) get(name string) string {
	if i := e.index(name); i >= 0 {
		return e[i][len(name)+1:]
	}
	return ""
}

func (e *environment) set(value string, names ...string) {
	for _, name := range names {
		if i := e.index(name); i >= 0 {
			(*e)[i] = name + "=" + value
		} else {
			*e = append(*e, name+"="+value)
		}
	}
}

func (e *environment) add(pairs ...string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e.set(value, name)
	}
}

// extend adds options to those that the image has set.
func (e *environment) extend(name, options string) {
	if !strings.Contains(e.get(name), options) {
		e.set(strings.TrimSpace(e.get(name)+" "+options), name)
	}
}

func (e *environment) appendPath(dirs ...string) {
	e.set(strings.Join(append(filepath.SplitList(e.get("PATH")), dirs...), ":"), "PATH")
}

// containerEnv is what the image, the host's mirrors and the devcontainer file say, weakest first.
func containerEnv(p *plan, run *running) environment {
	env := environment{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	env.add(slices.Concat(run.ImageEnv, p.sources.Env)...)
	env.set(boxHome(p.project), "HOME")
	return run.Image.Runtime.Container(env)
}

// probeEnv is for the shell that is asked for its environment. It is the same for every command.
func probeEnv(name string, p *plan, run *running) environment {
	return withOwnEnv(containerEnv(p, run), name, p, run)
}

// commandEnv goes to the guest with each command, and never to the engine.
// Zone is the user's time zone.
func commandEnv(name string, p *plan, run *running, zone string, shell []string) []string {
	container := containerEnv(p, run)
	env := slices.Clone(container)
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env.set(value, name)
		}
	}
	// A devcontainer may fix the zone for its tests. An image's is only a default.
	tz, exported := os.LookupEnv("TZ")
	if zone != "" && (tz != "" || !exported && environment(run.Image.Runtime.Container(nil)).index("TZ") < 0) {
		env.set(zone, "TZ")
	}
	env.add(shell...)
	env = withOwnEnv(run.Image.Runtime.Remote(container, env), name, p, run)
	env.set(p.Dir, "PWD")
	return env
}

// searchPath adds the folders where installs go. What a tool would put in the
// home of the image's user goes to the same place in the box's.
func searchPath(path, home, imageHome string) string {
	entries := []string{etcDir + "/" + binFolder}
	add := func(entry string) {
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	given := filepath.SplitList(path)
	if local := home + "/.local/bin"; !slices.Contains(given, local) {
		add(local)
	}
	for _, entry := range given {
		if len(imageHome) > 1 && disk.Within(entry, imageHome) {
			add(home + entry[len(imageHome):])
		}
		add(entry)
	}
	return strings.Join(entries, ":")
}

// withOwnEnv sets what a box needs to work, over whatever the repository says.
func withOwnEnv(env environment, name string, p *plan, run *running) environment {
	home := boxHome(p.project)
	env.set(home, "HOME")
	env.set(searchPath(env.get("PATH"), home, run.Image.Account.Home), "PATH")
	env.set(userName(), "USER", "LOGNAME")
	env.set(name, "BOX_NAME")
	env.set(etcDir+"/"+gitConfigFile, "GIT_CONFIG_SYSTEM")
	env.set(etcDir+"/"+aptConfigFile, "APT_CONFIG")

	env.useProxy(name)
	if len(p.sources.Npmrc) > 0 {
		// The weakest of npm's files, so that a project's own .npmrc still wins.
		env.set(etcDir+"/"+npmrcFile, "NPM_CONFIG_GLOBALCONFIG")
	}
	return env
}

func init() { inside.ExpandEnv = expandEnv }

// expandEnv turns each NAME into NAME=VALUE, with the value that it has in this
// process, and checks each NAME=VALUE.
func expandEnv(entries []string) ([]string, error) {
	var env environment
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		if !isVariable(entry) {
			return nil, problem("write NAME=VALUE, or NAME to pass on its value", "invalid variable name %q", name)
		}
		if !ok {
			if value, ok = os.LookupEnv(name); !ok {
				return nil, problem("export it first, or write "+name+"=VALUE", "the variable %s is not set", name)
			}
		}
		env.set(value, name)
	}
	return env, nil
}

// checkPairs takes no bare name, since whoever chooses a command may not be owed the host's variables.
func checkPairs(pairs []string) error {
	for _, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); !ok || !isVariable(pair) {
			return problem("write NAME=VALUE", "invalid variable %q", name)
		}
	}
	return nil
}

func isVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name != "" && !strings.ContainsAny(name, " \t\n") && !strings.Contains(entry, "\x00")
}
