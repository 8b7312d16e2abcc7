//go:build linux

package egress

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

	"box/box/internal/boxtest"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/worktree/hint"
)

func TestSecretSources(t *testing.T) {
	h, project := boxtest.NewHost(t)
	const key = "made-up-key"
	t.Setenv("KEY", key)
	t.Setenv("NO_KEY", "")
	for _, file := range []string{"key", "shop/key", "mounted/key"} {
		boxtest.Write(t, h.Home+"/"+file, key+"\n")
	}
	boxtest.Write(t, h.Home+"/lines", key+"\nmore")
	boxtest.Write(t, project+"/tool", "#!/bin/sh\necho "+key)
	boxtest.Must(t, syscall.Chmod(project+"/tool", 0o700))
	t.Setenv("PATH", project+":/usr/bin:/bin")
	boxtest.Must(t, os.Symlink(h.Home+"/key", project+"/out"))
	boxtest.Must(t, os.Symlink(project+"/key", h.Home+"/in"))
	boxtest.Must(t, syscall.Mkfifo(h.Home+"/pipe", 0o600))
	shell := func(script string) settings.Secret { return settings.Secret{Command: []string{"sh", "-c", script}} }
	for _, tt := range []struct {
		secret    settings.Secret
		env, want string
	}{
		{secret: settings.Secret{Env: "KEY"}, env: "OTHER=made-up"},
		{secret: settings.Secret{File: "~/key"}},
		{secret: shell(`test "$(pwd)" = / && echo $KEY`)},
		{settings.Secret{Env: "NO_KEY"}, "", "export NO_KEY="},
		{settings.Secret{Env: "TERM"}, "", "every box is given"},
		{settings.Secret{File: "~/key"}, "COPY=Bearer " + key, "leave out --env COPY"},
		{settings.Secret{File: "~/key"}, "TOKEN=mine", "sets TOKEN"},
		{settings.Secret{File: "~/missing"}, "", "no such file"},
		{settings.Secret{File: "~/lines"}, "", "several lines"},
		{settings.Secret{File: "~/pipe"}, "", "not a regular file"},
		{settings.Secret{File: "~/shop/key"}, "", "a box could read"},
		{settings.Secret{File: "~/mounted/key"}, "", "a box could read"},
		{settings.Secret{File: "~/in"}, "", "a box could read"},
		{settings.Secret{File: "~/shop/out"}, "", "can change the symlink"},
		{settings.Secret{Command: []string{"tool"}}, "", "where a box can write"},
		{settings.Secret{Command: []string{"sh", "~/shop/tool"}}, "", "which a box can change"},
		{shell("echo $KEY; echo $KEY >&2; exit 3"), "", "exit status 3"},
		{shell("true"), "", "is empty"},
		{shell("yes $KEY"), "", "too long"},
	} {
		route := settings.Route{Name: "api", URL: "https://api.test", Secret: tt.secret, Allow: []string{"GET /**"}, SecretEnv: "TOKEN"}
		r, err := store.Resolve(t.Context(), settings.Input{Dir: project, Flags: settings.Settings{Mounts: []string{"~/mounted"}}})
		boxtest.Must(t, err)
		mounts, err := r.Mounts()
		boxtest.Must(t, err)
		live, err := PlanRoutes(t.Context(), r, RouteOptions{Given: []settings.Route{route}, Env: []string{tt.env}, Mounts: mounts})
		if tt.want != "" {
			boxtest.WantHint(t, err, tt.want)
		} else if err != nil || live[0].first != key {
			t.Errorf("%s: got %v, %v", tt.secret, live, err)
		}
		if strings.Contains(fmt.Sprint(err, hint.Of(err)), key) {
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

func TestHubTokenIsWhereHfKeepsIt(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	for _, name := range []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	// Each variable beats those before it.
	for _, tt := range []struct{ name, value, want string }{
		{"HF_TOKEN", "", "the file " + h.Home + "/.cache/huggingface/token"},
		{"XDG_CACHE_HOME", "/cache", "the file /cache/huggingface/token"},
		{"HF_HOME", "~/hf/", "the file " + h.Home + "/hf/token"},
		{"HF_TOKEN_PATH", "$XDG_CACHE_HOME/key", "the file /cache/key"},
		{"HUGGING_FACE_HUB_TOKEN", "old", "the variable HUGGING_FACE_HUB_TOKEN"},
		{"HF_TOKEN", "new", "the variable HF_TOKEN"},
	} {
		t.Setenv(tt.name, tt.value)
		if got := hubToken(h).String(); got != tt.want {
			t.Errorf("with %s=%s the token is %s, want %s", tt.name, tt.value, got, tt.want)
		}
	}
}

func TestBadHubIsNamedButNotQuoted(t *testing.T) {
	h, project := boxtest.NewHost(t)
	t.Setenv("HF_ENDPOINT", "")
	for _, value := range []string{`""`, `true`, `"hub.test"`, `"https://me:password@hub.test"`} {
		boxtest.Write(t, h.ConfigFile(), `{"hub": `+value+`}`)
		r, err := store.Resolve(t.Context(), settings.Input{Dir: project})
		boxtest.Must(t, err)
		if _, err = hubRoute(r); err == nil || !strings.Contains(err.Error(), "config.json:1") || strings.Contains(err.Error(), "password") {
			t.Errorf("the hub %s gave %v", value, err)
		}
	}
}

func TestRoutesThatClash(t *testing.T) {
	m := boxtest.NewMachine(t)
	route := func(name, variable string) settings.Route {
		return settings.Route{Name: name, URL: "https://" + name + ".test", Allow: []string{"GET /**"}, SecretEnv: variable}
	}
	r, err := store.Resolve(m.Ctx, settings.Input{Flags: settings.Settings{Data: new(true), Deny: []string{"denied.test"}}})
	boxtest.Must(t, err)
	for want, given := range map[string][]settings.Route{
		"two routes are named a": {route("a", "A"), route("a", "B")},
		"both set A":             {route("a", "A"), route("b", "A")},
		"both set HF_ENDPOINT":   {route("a", "HF_ENDPOINT")},
		"which is denied":        {route("denied", "A")},
	} {
		_, err := PlanRoutes(m.Ctx, r, RouteOptions{Given: given})
		boxtest.WantHint(t, err, want)
	}
	routes, err := PlanRoutes(m.Ctx, r, RouteOptions{Given: []settings.Route{route("a", "A"), route("b", "B")}})
	if err != nil || !routes.Sets("B") || routes.Sets("C") || len(routes.Notices()) != 1 {
		t.Errorf("got %v, %v, with the notices %q", routes, err, routes.Notices())
	}
}
