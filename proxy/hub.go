package proxy

import (
	"net/http"
	"slices"
	"strings"
)

var (
	hubKinds = []string{"models", "datasets", "buckets", "spaces", "kernels"}
	// hubReads are the GET endpoints of a repository that only read. Some others return credentials,
	// such as an upload token.
	hubReads = []string{"revision", "tree", "refs", "commits", "parquet", "auth-check", "xet-read-token"}
	// hubActions are refused as the NAME in OWNER/NAME. A server could read such a path as that action
	// on a repository called OWNER.
	hubActions = []string{
		"xet-write-token", "jwt", "settings", "secrets", "variables", "user-access-request",
		"commit", "preupload", "branch", "tag", "super-squash", "lfs-files", "discussions",
	}

	hubName     = lazyRegexp(`^\w[\w.-]*$`)
	hubRevision = lazyRegexp(`^(main|[0-9a-f]{40}|refs%2f(pr|convert)%2f[\w-]+)$`)
)

// readsHub reports whether a request to a Hugging Face Hub only reads repositories, however the server
// interprets its path. The caller has already refused dot segments.
func readsHub(method, escaped string) bool {
	// Some servers ignore case when they route. Only revisions and file names may contain escapes.
	path := strings.Split(strings.ToLower(strings.TrimPrefix(escaped, "/")), "/")
	get := method == http.MethodGet || method == http.MethodHead
	path, api := cutWord(path, "api")
	if !api {
		path, _ = cutWord(path, hubKinds...)
		action, ok := hubAction(path)
		return get && ok && action == "resolve"
	}
	if _, ok := cutWord(path, "resolve-cache", "agent-harnesses"); ok {
		return get
	}
	path, ok := cutWord(path, hubKinds...)
	if !ok || len(path) == 0 {
		return get && ok // a search
	}
	action, ok := hubAction(path)
	if action == "paths-info" {
		return ok && method == http.MethodPost
	}
	return get && ok && (action == "" || slices.Contains(hubReads, action))
}

// hubAction returns the path segment after the repository's name, if any. Old repositories have no
// owner, as in gpt2/tree/main, but OWNER/tree is also a valid name. So a name is read as having no
// owner only if the third segment is a revision, which can't be an action.
func hubAction(path []string) (action string, ok bool) {
	switch {
	case len(path) == 0 || !hubName().MatchString(path[0]):
		return "", false
	case len(path) == 1:
		return "", true
	case !hubName().MatchString(path[1]) || slices.Contains(hubActions, path[1]):
		return "", false
	case len(path) == 2:
		return "", true
	case hubRevision().MatchString(path[2]):
		return path[1], true
	}
	return path[2], path[2] != ""
}

func cutWord(path []string, words ...string) (rest []string, found bool) {
	if len(path) > 0 && slices.Contains(words, path[0]) {
		return path[1:], true
	}
	return path, false
}

// rewriteHubLinks handles a mirror that passes on the Hub's pagination links unchanged. It points those
// links at the mirror.
func rewriteHubLinks(h http.Header, mirror string) {
	for i, links := range h["Link"] {
		h["Link"][i] = strings.ReplaceAll(links, "<https://huggingface.co/api/", "<"+strings.TrimRight(mirror, "/")+"/api/")
	}
}

// xetRefusal reports whether path asks for an upload token, and returns a URL to redirect it to. That
// URL is refused too, and its path spells out why: on an error, hf's Xet client prints only the status
// and the last URL.
func xetRefusal(route, path string) (url string, ok bool) {
	return "/" + route + "/box-refused-the-upload/--data-allows-only-reading", strings.Contains(path, "/xet-write-token")
}
