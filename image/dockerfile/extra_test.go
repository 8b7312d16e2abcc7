package dockerfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

var errRefused = errors.New("host refused")

func fetchStub(_ context.Context, url string) (io.ReadCloser, error) {
	if !strings.HasPrefix(url, "https://allowed.test") {
		return nil, errRefused
	}
	return io.NopCloser(strings.NewReader("body")), nil
}

func TestDownload(t *testing.T) {
	sum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("body")))
	for _, tt := range []struct{ add, line, file string }{
		{"https://allowed.test/a.tgz?v=1 /x/", `COPY ["extra/0/a.tgz", "/x/"]`, "extra/0/a.tgz 600 body"},
		{"--chmod=755 --chown=1 --checksum=" + sum + " $SITE/a /x", `COPY --chown=1 ["extra/0/a", "/x"]`, "extra/0/a 755 body"},
		{"$SITE/%5Ba%5D /x/", `COPY ["extra/0/*", "/x/"]`, "extra/0/[a] 600 body"},
		{"$SITE/%2e%2e /x", `COPY ["extra/0/__unnamed__", "/x"]`, "extra/0/__unnamed__ 600 body"},
	} {
		build := mustBind(t, project("FROM x\nADD "+tt.add), Base{Env: []string{"SITE=https://allowed.test"}})
		text, files := unpack(t, build, Packing{Fetch: fetchStub})
		if !strings.HasSuffix(text, "\n"+tt.line+"\n") || !slices.Equal(files, []string{tt.file}) {
			t.Errorf("ADD %s: got %q with %q, want %q with %q", tt.add, text, files, tt.line, tt.file)
		}
	}
}

func TestDownloadFails(t *testing.T) {
	var archive strings.Builder
	build := mustBind(t, project("FROM x\nADD --checksum=sha256:"+strings.Repeat("0", 64)+" https://allowed.test/a /a"), Base{})
	wantError(t, "wrong checksum", build.Archive(t.Context(), &archive, Packing{Fetch: fetchStub}), "Dockerfile:2: https://allowed.test/a has the checksum")
	if strings.Contains(archive.String(), "body") {
		t.Error("the download was packed despite its checksum")
	}
	build = mustBind(t, project("FROM x\nADD https://u:hidden@other.test/a /a"), Base{})
	err := build.Archive(t.Context(), io.Discard, Packing{Fetch: fetchStub})
	if !errors.Is(err, errRefused) || strings.Contains(err.Error(), "hidden") {
		t.Errorf("got %v, want the fetcher's error and no password", err)
	}
}
