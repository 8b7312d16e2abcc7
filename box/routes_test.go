//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestBadRouteInConfig(t *testing.T) {
	h, _ := newTestHost(t)
	const good = `{"routes": {"api": {
"url": "https://api.test",
"secret": {"env": "KEY"},
"allow": ["GET /**"], "secret_env": "TOKEN"}}}`
	for _, tt := range [][3]string{
		{`"routes"`, `"route"`, `did you mean "routes"?`},
		{`"api"`, `"My API"`, `:1:13: invalid route name`},
		{`"url"`, `"uri"`, `:2:1: unknown key "uri" / did you mean "url"?`},
		{`"url": "https://api.test",`, ``, `invalid "url"`},
		{`https://`, ``, `:2:8: invalid "url"`},
		{`https://`, `https://me:made-up@`, `a user name`},
		{`api.test`, `api.test?key=made-up`, `a query`},
		{`api.test`, `[fe80::1]`, `always refused`},
		{`"env"`, `"evn"`, `:3:12: unknown key "evn"`},
		{`"KEY"`, `"made-up"`, `not its value`},
		{`{"env": "KEY"}`, `"made-up"`, `wrong kind of value for "secret"`},
		{`{"env": "KEY"}`, `{}`, `has no secret`},
		{`"env": "KEY"`, `"env": "KEY", "file": "/k"`, `more than one`},
		{`"env"`, `"file"`, `must start with /`},
		{`["GET /**"]`, `[]`, `lists no requests`},
		{`GET`, `TRACE`, `"TRACE" is not one of`},
		{`"allow"`, `"header": "Host", "allow"`, `invalid "header"`},
		{`"allow"`, `"prefix": "a\r\n", "allow"`, `invalid "prefix"`},
		{`"allow"`, `"allow": [], "allow"`, `appears twice`},
		{`"TOKEN"`, `"https_proxy"`, `invalid "secret_env"`},
	} {
		write(t, h.configFile(), strings.Replace(good, tt[0], tt[1], 1))
		_, err := h.readConfig()
		if wantProblem(t, err, tt[2]); strings.Contains(fmt.Sprint(err), "made-up") {
			t.Errorf("%v shows a secret", err)
		}
	}
}

func TestSecretSources(t *testing.T) {
	h, project := newTestHost(t)
	const key = "made-up-key"
	t.Setenv("KEY", key)
	t.Setenv("NO_KEY", "")
	for _, file := range []string{"key", "shop/key", "mounted/key"} {
		write(t, h.home+"/"+file, key+"\n")
	}
	write(t, h.home+"/lines", key+"\nmore")
	write(t, project+"/tool", "#!/bin/sh\necho "+key)
	must(t, syscall.Chmod(project+"/tool", 0o700))
	t.Setenv("PATH", project+":/usr/bin:/bin")
	must(t, os.Symlink(h.home+"/key", project+"/out"))
	must(t, os.Symlink(project+"/key", h.home+"/in"))
	must(t, syscall.Mkfifo(h.home+"/pipe", 0o600))
	shell := func(script string) Secret { return Secret{Command: []string{"sh", "-c", script}} }
	for _, tt := range []struct {
		secret    Secret
		env, want string
	}{
		{secret: Secret{Env: "KEY"}, env: "OTHER=made-up"},
		{secret: Secret{File: "~/key"}},
		{secret: shell(`test "$(pwd)" = / && echo $KEY`)},
		{Secret{Env: "NO_KEY"}, "", "export NO_KEY="},
		{Secret{Env: "TERM"}, "", "every box is given"},
		{Secret{File: "~/key"}, "COPY=Bearer " + key, "leave out --env COPY"},
		{Secret{File: "~/key"}, "TOKEN=mine", "sets TOKEN"},
		{Secret{File: "~/missing"}, "", "no such file"},
		{Secret{File: "~/lines"}, "", "several lines"},
		{Secret{File: "~/pipe"}, "", "not a regular file"},
		{Secret{File: "~/shop/key"}, "", "a box could read"},
		{Secret{File: "~/mounted/key"}, "", "a box could read"},
		{Secret{File: "~/in"}, "", "a box could read"},
		{Secret{File: "~/shop/out"}, "", "can change the symlink"},
		{Secret{Command: []string{"tool"}}, "", "where a box can write"},
		{Secret{Command: []string{"sh", "~/shop/tool"}}, "", "which a box can change"},
		{shell("echo $KEY; echo $KEY >&2; exit 3"), "", "exit status 3"},
		{shell("true"), "", "is empty"},
		{shell("yes $KEY"), "", "too long"},
	} {
		route := Route{Name: "api", URL: "https://api.test", Secret: tt.secret, Allow: []string{"GET /**"}, SecretEnv: "TOKEN"}
		r, err := h.request(t.Context(), Options{Dir: project, Routes: []Route{route}, Env: []string{tt.env}, Settings: Settings{Mounts: []string{"~/mounted"}}})
		must(t, err)
		mounts, err := h.userMounts(project, r.settings.Mounts)
		must(t, err)
		live, err := h.planRoutes(t.Context(), r, mounts)
		if tt.want != "" {
			wantProblem(t, err, tt.want)
		} else if err != nil || live[0].first != key {
			t.Errorf("%s: got %v, %v", tt.secret, live, err)
		}
		if strings.Contains(fmt.Sprint(err, Hint(err)), key) {
			t.Errorf("%v shows the secret", err)
		}
	}
}

func TestSecretCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs int
		var failure error
		c := secretCache{fetch: func(context.Context) (string, error) { runs++; return fmt.Sprint(runs), failure }}
		expect := func(want string) {
			t.Helper()
			if got, _ := c.current(t.Context()); got != want {
				t.Errorf("got the value of run %s, want %s", got, want)
			}
		}
		expect("1")
		expect("1")
		c.rejected.Store(true)
		start := time.Now()
		if expect("2"); time.Since(start) != secretPause {
			t.Error("it ran again without a pause")
		}
		expect("2")
		time.Sleep(secretLifetime)
		failure = errors.New("locked")
		expect("3")
		expect("3")
		time.Sleep(secretPause)
		expect("4")
	})
}
