package proxy

import (
	"strings"
	"testing"
)

func permitsOf(t *testing.T, texts ...string) (permits []Permit) {
	for _, text := range texts {
		p, err := ParsePermit(text)
		must(t, err)
		permits = append(permits, p)
	}
	return permits
}

func TestPermits(t *testing.T) {
	r := Route{Allow: permitsOf(t, "GET,HEAD /repos/**", "POST /v1/messages", "POST /m/*:generate", "PUT /a/*/b", "PATCH /**/x/**/y", "OPTIONS /")}
	for want, requests := range map[error][]string{
		nil: {
			"GET /repos", "GET /repos/", "HEAD /repos/a/b.c/.github", "GET /repos/refs%2Fpr%2F1", "GET /repos/C%23/100%25", "GET /%72epos/a%20b",
			"POST /v1/messages", "POST /m/pro:generate", "PUT /a/1/b", "PATCH /x/y", "PATCH /1/x/x/y/2/y", "OPTIONS /", "OPTIONS ",
		},
		reasonNoRule: {
			"GET /", "GET /reposx", "GET /Repos", "GET /x/repos", "get /repos", "POST /repos", "TRACE /repos", "GET /repos%2Fa",
			"POST /v1/messages/", "POST /v1/messages/batches", "POST /v1", "POST /m/pro:delete",
			"PUT /a/b", "PUT /a/1/2/b", "PUT /a/1%2F2/b", "PUT /a/1%3F/b", "PUT /a/1%23/b",
			"PATCH /x/y/z", "PATCH /" + strings.Repeat("x/", 20000) + "z",
		},
		reasonAmbiguous: {
			"GET /repos/..", "GET /repos/../user", "GET /repos/./a", "GET /repos/%2e%2E/user", "GET /repos/..%2fuser", "GET /repos/..%20/user",
			"GET /repos/%252e%252e/user", "GET /repos//a", "GET //repos", `GET /repos/..\user`, "GET /repos/..%5cuser", "GET /repos/..;/user",
			"GET /repos/..%3b/user", "GET /repos/..%3f", "GET /repos/a%00", "GET /repos/a%0d%0a", "GET /repos/%zz",
		},
	} {
		for _, request := range requests {
			method, path, _ := strings.Cut(request, " ")
			if got := r.permits(method, path); got != want { //nolint:errorlint // They are never wrapped.
				t.Errorf("%.60s: got %v, want %v", request, got, want)
			}
		}
	}
}

func TestBadPermits(t *testing.T) {
	for _, text := range []string{"", "/a", "GET", "GET a", "get /a", "GET, HEAD /a", "TRACE /a", "CONNECT /a", "GET /a/../b", "GET /a//b", "GET /a?b", "GET /a**", "GET /["} {
		if _, err := ParsePermit(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
