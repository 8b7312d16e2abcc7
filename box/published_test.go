//go:build linux

package box

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"box/box/internal/engine"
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
		h, project := newTestHost(t)
		if tt.consent != "" {
			write(t, h.projectsFile(), `{"format": 1, "consent": {"`+project+`": {"`+tt.consent+`": [{"key": "local-image", "value": "`+ref+`"}]}}}`)
		}
		var said string
		r, err := h.request(t.Context(), Options{Dir: project, Reporter: Reporter{Notice: func(text string) { said += text }}})
		must(t, err)
		m := &maker{host: h, plan: &plan{request: r}, box: &claim{rec: &record{}}}
		if tt.boxRanIt {
			m.box.rec.Images = []string{img.ID}
		}
		asked.Store(false)
		if got := m.isPublic(t.Context(), ref, img, tt.pulled); got != tt.want || asked.Load() != tt.asks {
			t.Errorf("%s: public is %v and asked is %v, want %v and %v", name, got, asked.Load(), tt.want, tt.asks)
		}
		if strings.Contains(said, "could not ask") != tt.asks {
			t.Errorf("%s: box said %q", name, said)
		}
	}
}
