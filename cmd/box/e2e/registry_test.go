//go:build linux

package e2e

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// registry drives the reference registry server, on loopback:
//
//	registry start      set REGISTRY to its host and port; it logs to $WORK/registry.log
//	registry push DIR   publish a Feature's folder as $REGISTRY/features/FOLDER:1
//	registry stop
func (s *script) registry(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "start":
		s.needs(ts, false, []string{"docker-registry"})
		s.stopRegistry = startRegistry(ts)
	case "push":
		pushFeature(ts, ts.MkAbs(args[1]))
	case "stop":
		s.stopRegistry()
	default:
		ts.Fatalf("unknown: registry %s", args[0])
	}
}

func startRegistry(ts *testscript.TestScript) (stop func()) {
	base := filepath.Join(ts.Getenv("WORK"), "registry")
	config := fmt.Appendf(nil, "version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:0'}\n", base)
	ts.Check(os.WriteFile(base+".yml", config, 0o600))
	log, err := os.Create(base + ".log")
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command("docker-registry", "serve", base+".yml")
	cmd.Stdout, cmd.Stderr = log, log
	ts.Check(cmd.Start())
	stop = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	ts.Defer(stop)

	listening := regexp.MustCompile(`listening on 127\.0\.0\.1(:\d+)`)
	ts.Check(poll(func() error {
		text := ts.ReadFile(log.Name())
		match := listening.FindStringSubmatch(text)
		if match == nil {
			return errors.New("the registry did not start: " + text)
		}
		// The reference CLI speaks plain HTTP only to this name.
		ts.Setenv("REGISTRY", "localhost"+match[1])
		return nil
	}))
	return stop
}

func pushFeature(ts *testscript.TestScript, dir string) {
	send := func(method, address, mediaType string, body []byte) (location string) {
		request, err := http.NewRequest(method, address, bytes.NewReader(body))
		ts.Check(err)
		request.Header.Set("Content-Type", mediaType)
		response, err := http.DefaultClient.Do(request)
		ts.Check(err)
		defer response.Body.Close()
		if answer, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
			ts.Fatalf("%s %s: %s %s", method, address, response.Status, answer)
		}
		return response.Header.Get("Location")
	}
	repository := "http://" + ts.Getenv("REGISTRY") + "/v2/features/" + filepath.Base(dir)
	upload := func(mediaType string, blob []byte) (descriptor string) {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(blob))
		location := send(http.MethodPost, repository+"/blobs/uploads/", "", nil)
		send(http.MethodPut, location+"&digest="+digest, "application/octet-stream", blob)
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest, len(blob))
	}

	ts.Check(ts.Exec("tar", "-C", dir, "-cf", dir+".tar", "."))
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
		upload("application/vnd.devcontainers", []byte("{}")),
		upload("application/vnd.devcontainers.layer.v1+tar", []byte(ts.ReadFile(dir+".tar"))))
	send(http.MethodPut, repository+"/manifests/1", manifestType, manifest)
}
