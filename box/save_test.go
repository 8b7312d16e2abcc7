//go:build linux

package box

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"box/box/internal/boxtest"
)

func (f *fixture) resolve(o Options) Config {
	f.t.Helper()
	c, err := Resolve(f.m.Ctx, o)
	f.must(err)
	return c
}

func TestSavedFlagsYieldToGivenOnes(t *testing.T) {
	f := newFixture(t)
	boxtest.Write(t, ".devcontainer.json", `{"customizations": {"box": {"pids": 50}}}`)
	f.must(SaveFlags(f.m.Ctx, Options{Settings: Settings{Pids: 100, Domains: []string{"a.test"}}, Env: []string{"A=1", "LATER"}, Publish: []Port{{3000, 3000}, {4000, 4000}}}))
	f.must(SaveFlags(f.m.Ctx, Options{Settings: Settings{Domains: []string{"B.test"}}, Env: []string{"A=2"}, Publish: []Port{{8080, 3000}}, HostPorts: []uint16{5432}}))
	c := f.resolve(Options{})
	want(t, "saved", fmt.Sprint(c.Settings.Pids, c.Origins["pids"], c.Settings.Domains), "100 [box config --save] [a.test b.test]")
	want(t, "for commands", c.CommandFlags, "[{env [LATER A=...] box config --save} {publish [4000:4000 8080:3000] box config --save} {host_ports [5432] box config --save}]")

	c = f.resolve(Options{Settings: Settings{Pids: 200}, Env: []string{"A=3"}, Publish: []Port{{8080, 4000}}})
	want(t, "given", fmt.Sprint(c.Settings.Pids, c.Origins["pids"]), "200 [flag]")
	want(t, "for this command", c.CommandFlags, "[{env [LATER] box config --save} {host_ports [5432] box config --save} {env [A=...] flag} {publish [8080:4000] flag}]")
	want(t, "another project", f.resolve(Options{Dir: t.TempDir()}).Saved, "[]")

	boxtest.Write(t, "srt.json", `{"network": {"allowedDomains": ["c.test"], "deniedDomains": []}}`)
	c = f.resolve(Options{SettingsFile: "srt.json"})
	want(t, "under srt's settings", fmt.Sprint(c.Settings.Domains, c.Saved), "[c.test] [domains env pids publish]")
}

func TestUnsetFlags(t *testing.T) {
	f := newFixture(t)
	data := t.TempDir()
	boxtest.Write(t, ".env", "")
	f.must(SaveFlags(f.m.Ctx, Options{
		Settings: Settings{Pids: 100, ReadOnly: new(false), Domains: []string{"a.test", "b.test"}, Hide: []string{".env"}, Mounts: []string{data + ":rw"}},
		Env:      []string{"A=1", "B", "C=3"}, EnvFiles: []string{".env"}, Publish: []Port{{8080, 3000}, {4000, 4000}},
	}))
	for _, key := range []string{"memory", "pids=7", "domains=c.test", "domains=", "publish=8080", "D", ""} {
		boxtest.WantHint(t, UnsetFlags(f.m.Ctx, "", []string{"A", key}, Reporter{}), "the saved keys are")
	}
	f.must(UnsetFlags(f.m.Ctx, "", []string{"A", "env=B", "--read-only", "allow=A.test", "hide=.env", "mounts=" + data, "env-file=.env", "publish=3000"}, Reporter{}))
	c := f.resolve(Options{})
	want(t, "left", fmt.Sprint(c.Saved, c.Settings.Domains, c.CommandFlags),
		"[domains env pids publish] [b.test] [{env [C=...] box config --save} {publish [4000:4000] box config --save}]")
	f.must(UnsetFlags(f.m.Ctx, "", c.Saved, Reporter{}))
	want(t, "the file", contents(c.SavedFile), "{\n\t\"format\": 1,\n\t\"projects\": {}\n}")
}

func TestBadFlagsAreNotSaved(t *testing.T) {
	f := newFixture(t)
	boxtest.Write(t, "bad.env", "not a line")
	for problem, o := range map[string]Options{
		"no flags to save":       {},
		"--name can't be saved":  {Name: "demo", Env: []string{"A=1"}},
		"--trust can't be saved": {Trust: new(true), Env: []string{"A=1"}},
		"invalid variable name":  {Env: []string{"=1"}},
		"no such file":           {EnvFiles: []string{"gone.env"}},
		"not a regular file":     {EnvFiles: []string{os.DevNull}},
		"bad.env:1":              {EnvFiles: []string{"bad.env"}},
		"no route named":         {UseRoutes: []string{"gone"}},
		"can't mount":            {Settings: Settings{Mounts: []string{"~"}}},
		"add --read-only":        {Settings: Settings{Write: []string{"out"}}},
		"can't save --publish":   {Publish: []Port{{5432, 80}}, HostPorts: []uint16{5432}},
		"box's own in every box": {HostPorts: []uint16{31280}},
	} {
		boxtest.WantHint(t, SaveFlags(f.m.Ctx, o), problem)
	}
	want(t, "the file", contents(f.resolve(Options{}).SavedFile), "missing")
}

func TestUnusableSavedFileIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	file := f.resolve(Options{}).SavedFile
	check := func(problem, text string) {
		t.Helper()
		_, err := Resolve(f.m.Ctx, Options{})
		boxtest.WantHint(t, err, problem)
		boxtest.WantHint(t, SaveFlags(f.m.Ctx, Options{Env: []string{"A=1"}}), problem)
		want(t, "the file", contents(file), text)
	}
	for text, problem := range map[string]string{"{": "is damaged", `{"format": 2}`: "newer version"} {
		boxtest.Write(t, file, text)
		check(problem, text)
	}
	linked, err := filepath.Abs("saved.json")
	f.must(err)
	boxtest.Write(t, linked, "{}")
	f.must(os.Remove(file))
	f.must(os.Symlink(linked, file))
	check("is a symlink", "{}")
}

func TestVariablesOfEverySource(t *testing.T) {
	f := newFixture(t)
	t.Setenv("PASSED", "then")
	t.Setenv("PRIVATE", "made-up")
	boxtest.Write(t, "saved.env", "A=1\nB=1\nC=1\nD=1\nURL=$PASSED/$PRIVATE\nPRIVATE\n")
	boxtest.Write(t, "given.env", "C=3\nD=3\n")
	f.must(SaveFlags(f.m.Ctx, Options{EnvFiles: []string{"saved.env"}, Env: []string{"B=2", "C=2", "D=2", "PASSED", "UNSET_ON_HOST"}}))
	t.Setenv("PASSED", "now")
	f.run(Options{EnvFiles: []string{"given.env"}, Env: []string{"D=4"}, Reporter: f.reporter()}, `echo $A$B$C$D $PASSED $URL ${PRIVATE-none} >out`)
	want(t, "in the box", contents("out"), "1234 now now/ none")
	wantIn(t, f.notices, "saved.env gets no value for PRIVATE")
	wantIn(t, f.notices, "the saved variable UNSET_ON_HOST is not set")

	f.must(os.Remove("saved.env"))
	f.run(Options{Reporter: f.reporter()}, `echo $A$B >out`)
	want(t, "without the file", contents("out"), "2")
	wantIn(t, f.notices, "saved.env is gone")
}

func TestEnvFileFollowsOnlyTheUsersLinks(t *testing.T) {
	f := newFixture(t)
	outside := t.TempDir()
	boxtest.Write(t, outside+"/real", "A=1")
	for link, target := range map[string]string{outside + "/link": "real", ".env": outside + "/real", "folder": outside} {
		f.must(os.Symlink(target, link))
	}
	f.run(Options{EnvFiles: []string{outside + "/link"}}, `test $A = 1`)
	for _, name := range []string{".env", "folder/real"} {
		_, err := Open(f.m.Ctx, Options{EnvFiles: []string{name}})
		boxtest.WantHint(t, err, "a box can change the symlink")
	}
}

func TestRouteSecretsStayOutOfFilesThatEnter(t *testing.T) {
	f := newFixture(t)
	home, config := os.Getenv("HOME"), f.resolve(Options{}).File
	const route = `"routes": {"api": {"url": "https://api.test", "secret": {"file": "~/.tool/key"}, "secret_env": "KEY", "allow": ["GET /**"]}}`
	boxtest.Write(t, home+"/.tool/key", "made-up-and-long-enough")
	boxtest.Write(t, config, "{"+route+"}")
	boxtest.Write(t, ".env", "KEY=for-development")
	f.must(SaveFlags(f.m.Ctx, Options{UseRoutes: []string{"api"}, EnvFiles: []string{".env"}}))
	f.run(Options{}, `test -n "$KEY"; test "$KEY" != for-development`)

	boxtest.Write(t, ".env", "COPY=made-up-and-long-enough")
	_, err := Open(f.m.Ctx, Options{})
	boxtest.WantHint(t, err, "COPY would put the secret of the route api in the box")
	boxtest.Write(t, config, `{"dotfiles": ["~/.tool"], `+route+"}")
	_, err = Open(f.m.Ctx, Options{})
	boxtest.WantHint(t, err, "a box could read")
}

func TestSavingNamesTheBoxThatCannotFollow(t *testing.T) {
	f := newFixture(t)
	f.open(Options{Name: "demo"})
	f.must(SaveFlags(f.m.Ctx, Options{Env: []string{"A=1"}, Reporter: f.reporter()}))
	want(t, "for a variable", f.notices, "")
	f.must(SaveFlags(f.m.Ctx, Options{Settings: Settings{Pids: 100}, Reporter: f.reporter()}))
	want(t, "for a limit", f.notices, "demo is running with the old pids, so a command without --name gets a second box until: box stop demo\n")
}
