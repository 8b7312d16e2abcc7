package registry

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

func TestServes(t *testing.T) {
	sum := func(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }
	statuses := map[string]int{"v2": http.StatusOK, sum("1"): http.StatusOK, sum("2"): http.StatusNotFound, sum("3"): http.StatusUnauthorized, sum("4"): http.StatusTeapot}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
		w.Header().Set("Content-Length", "0")
		w.Header().Set("Docker-Content-Digest", path.Base(r.URL.Path))
		w.WriteHeader(statuses[path.Base(r.URL.Path)])
	}))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/shop/app"
	here := func(digit string) string { return repository + "@" + sum(digit) }

	for name, tt := range map[string]struct {
		digests      []string
		want, unsure bool
	}{
		"public":                    {digests: []string{here("1")}, want: true},
		"public by a second digest": {digests: []string{here("2"), here("1")}, want: true},
		"no digest":                 {},
		"built here":                {digests: []string{here("2")}},
		"needs a login":             {digests: []string{here("3")}},
		"from another repository":   {digests: []string{repository + "2@" + sum("1")}},
		"no clear answer":           {digests: []string{here("4")}, unsure: true},
	} {
		if got, err := Serves(t.Context(), repository, tt.digests); got != tt.want || (err != nil) != tt.unsure {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
