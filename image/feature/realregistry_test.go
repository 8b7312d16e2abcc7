package feature

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
)

// A realRegistry is the reference registry server, on loopback.
type realRegistry struct {
	t    *testing.T
	host string
	stop func()
}

func startRegistry(t *testing.T) realRegistry {
	t.Helper()
	program, err := exec.LookPath("docker-registry")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs docker-registry; see .ci/install-test-tools")
	}
	must(t, err)
	dir := t.TempDir()
	write(t, dir+"/config.yml", fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:0'}\n", dir+"/data"))
	cmd := exec.Command(program, "serve", dir+"/config.yml")
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	stop := sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(stop)
	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if m := listening.FindStringSubmatch(lines.Text()); m != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return realRegistry{t, m[1], stop}
		}
	}
	t.Fatal("the registry did not start")
	return realRegistry{}
}

func (r realRegistry) send(method, address, mediaType string, body []byte) (location string) {
	req, err := http.NewRequestWithContext(r.t.Context(), method, address, bytes.NewReader(body))
	must(r.t, err)
	req.Header.Set("Content-Type", mediaType)
	resp, err := http.DefaultClient.Do(req)
	must(r.t, err)
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); resp.StatusCode >= 300 {
		r.t.Fatalf("%s %s: %s %s", method, address, resp.Status, answer)
	}
	return resp.Header.Get("Location")
}

// push publishes a Feature as the reference CLI does, and returns its digest.
func (r realRegistry) push(name, tag, definition string) string {
	return r.pushLayer(name, tag, layerType, packFeature(r.t, definition))
}

func (r realRegistry) pushLayer(name, tag, mediaType string, layer []byte) string {
	base := "http://" + r.host + "/v2/" + name
	for _, blob := range [][]byte{[]byte("{}"), layer} {
		upload := r.send(http.MethodPost, base+"/blobs/uploads/", "", nil)
		r.send(http.MethodPut, upload+"&digest="+digestOf(blob), "application/octet-stream", blob)
	}
	manifest := manifestFor(mediaType, layer)
	r.send(http.MethodPut, base+"/manifests/"+tag, "application/vnd.oci.image.manifest.v1+json", manifest)
	return digestOf(manifest)
}

func manifestFor(mediaType string, layer []byte) []byte {
	return fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
		"config": {"mediaType": "application/vnd.devcontainers", "digest": %q, "size": 2},
		"layers": [{"mediaType": %q, "digest": %q, "size": %d}]}`, digestOf([]byte("{}")), mediaType, digestOf(layer), len(layer))
}
