//go:build linux

package build

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/egress"
	"box/box/internal/engine"
	"box/box/internal/settings"
	"box/box/internal/sources"
	"box/box/internal/store"
)

func TestIsPublicWithoutAnAnswer(t *testing.T) {
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Store(true)
		w.WriteHeader(http.StatusTeapot)
	}))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/shop/app"
	ref := repository + ":1"
	img := engine.Image{ID: "1234", Digests: []string{repository + "@sha256:" + strings.Repeat("1", 64)}}

	for name, tt := range map[string]struct {
		consent          string
		pulled, boxRanIt bool
		want, asks       bool
	}{
		"found here":                  {asks: true},
		"pulled, perhaps by a login":  {pulled: true, asks: true},
		"the user said yes":           {consent: "granted"},
		"the box has run it":          {boxRanIt: true, want: true},
		"the user took that yes back": {boxRanIt: true, consent: "declined", asks: true},
	} {
		h, project := boxtest.NewHost(t)
		if tt.consent != "" {
			boxtest.Write(t, h.ConfigDir+"/projects.json", `{"format": 1, "consent": {"`+project+`": {"`+tt.consent+`": [{"key": "local-image", "value": "`+ref+`"}]}}}`)
		}
		var said string
		r, err := store.Resolve(t.Context(), settings.Input{Dir: project, Reporter: boxtest.Listen(&said)})
		boxtest.Must(t, err)
		b := &Builder{Request: r, Box: &store.LockedBox{Record: &store.Record{}}}
		if tt.boxRanIt {
			b.Box.Record.Images = []string{img.ID}
		}
		asked.Store(false)
		if got := b.isPublic(t.Context(), ref, img, tt.pulled); got != tt.want || asked.Load() != tt.asks {
			t.Errorf("%s: public is %v and asked is %v, want %v and %v", name, got, asked.Load(), tt.want, tt.asks)
		}
		if strings.Contains(said, "could not ask") != tt.asks {
			t.Errorf("%s: box said %q", name, said)
		}
	}
}

func TestUntrustedSourcesNeedConsent(t *testing.T) {
	b := &Builder{Policy: egress.Policy{Settings: settings.Defaults(), Sources: sources.Sources{URLs: []string{"https://host.test"}}}}
	b.addSources(sources.Sources{URLs: []string{"https://base.test"}, Npmrc: []string{"registry=a"}}, true)
	if b.untrusted {
		t.Error("a trusted step made the image untrusted")
	}
	for _, registry := range []string{"registry=b", "registry=a"} {
		urls := []string{"https://base.test", "https://host.test", "https://github.com", "https://*.wild.test", "https://new.test"}
		b.addSources(sources.Sources{URLs: urls, Npmrc: []string{registry}}, false)
	}
	got := fmt.Sprint(b.untrusted, b.img.Facts.Sources.URLs, b.img.Facts.Asks, b.img.Facts.Sources.Npmrc)
	if want := "true [https://base.test] [reach new.test] [registry=b registry=a]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFindAccount(t *testing.T) {
	const file = "root:x:0:0::/root:/bin/sh\nbroken\ndev:x:1000:100:A Dev:/home/dev:/bin/zsh\r\n"
	dev := store.Account{Name: "dev", UID: 1000, Home: "/home/dev", Shell: "/bin/zsh"}
	for name, want := range map[string]store.Account{"dev": dev, "1000": dev, "100": {}, "de": {}, "broken": {}} {
		if got := findAccount(file, name); got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
}
