package proxy

import (
	"net/http"
	"slices"
	"strings"
)

var (
	hubKinds = []string{"models", "datasets", "buckets", "spaces", "kernels"}
	// hubReads are the GETs below a repository. Others hand out credentials, such as a token for uploads.
	hubReads = []string{"revision", "tree", "refs", "commits", "parquet", "auth-check", "xet-read-token"}
	// hubActions are what a server may take OWNER/NAME for: that action on a repository with a one-word name.
	hubActions = []string{
		"xet-write-token", "jwt", "settings", "secrets", "variables", "user-access-request",
		"commit", "preupload", "branch", "tag", "super-squash", "lfs-files", "discussions",
	}

	hubName     = lazyRegexp(`^\w[\w.-]*$`)
	hubRevision = lazyRegexp(`^(main|[0-9a-f]{40}|refs%2f(pr|convert)%2f[\w-]+)$`)
)

// readsHub reports whether a request to a Hugging Face Hub only reads
// repositories, however the server takes it. The path has no dot segments.
func readsHub(method, escaped string) bool {
	// In lower case, as some servers route. Only revisions and files may have escapes.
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

// hubAction returns the word that follows the repository's name, if any. Old
// repositories have no owner, as in gpt2/tree/main, and OWNER/tree is a name as
// well. So the short form counts only before a revision that can't be an action.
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

// adoptHubLinks points at a mirror the page links that it has passed on from the Hub.
func adoptHubLinks(h http.Header, mirror string) {
	for i, links := range h["Link"] {
		h["Link"][i] = strings.ReplaceAll(links, "<https://huggingface.co/api/", "<"+strings.TrimRight(mirror, "/")+"/api/")
	}
}

// xetRefusal returns a URL that is refused too, and says why, if the path asks
// for an upload token. Of an error, hf's Xet client prints only the status and the last URL.
func xetRefusal(route, path string) (url string, ok bool) {
	return "/" + route + "/box-refused-the-upload/--data-allows-only-reading", strings.Contains(path, "/xet-write-token")
}
