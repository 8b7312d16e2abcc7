package e2e

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// An engine is reached through its own client, in the user's real
// environment, so what it reports doesn't depend on box.
type engine struct {
	name    string
	host    string // empty for root's Podman, whose service box has to start
	rootful bool
}

func openEngine(t *testing.T, name string) (*engine, error) {
	e := &engine{name: name, rootful: os.Getuid() == 0}
	info, err := e.run("info")
	switch {
	case err != nil:
	case name == "docker":
		e.rootful = !strings.Contains(info, "rootless")
		e.host, err = e.run("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	case !e.rootful:
		e.host, err = startPodman(t)
	}
	return e, err
}

// startPodman serves the user's Podman to scripts, whose own homes have no images.
func startPodman(t *testing.T) (string, error) {
	socket := filepath.Join(t.TempDir(), "podman.sock")
	cmd := exec.Command("podman", "system", "service", "--time", "0", "unix://"+socket)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // it forks to enter its namespace
		_ = cmd.Wait()
	})
	return "unix://" + socket, poll(func() error {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			_ = conn.Close()
		}
		return err
	})
}

// vars point box at this engine, and away from any other on the machine.
func (e *engine) vars(work string) []string {
	hosts := map[string]string{"podman": "unix://" + work + "/none", "docker": "unix://" + work + "/none"}
	hosts[e.name] = e.host
	return []string{"BOX_ENGINE=" + e.name, "ENGINE=" + e.name, "CONTAINER_HOST=" + hosts["podman"], "DOCKER_HOST=" + hosts["docker"]}
}

func (e *engine) run(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(e.name, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w %s", e.name, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}

type container struct{ id, name, state string }

// containers lists those of the script with this name.
func (e *engine) containers(script string) (list []container, err error) {
	var output string
	// Podman fails a listing when another script removes a container during it.
	for range 5 {
		if output, err = e.run("ps", "--all", "--filter", "name="+script, "--format", "{{.ID}} {{.Names}} {{.Status}}"); err == nil {
			break
		}
	}
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		c := container{fields[0], fields[1], "stopped"}
		if strings.Contains(line, " Up ") {
			c.state = "running"
		}
		list = append(list, c)
	}
	return list, err
}

// [!] containers prints the script's containers, and fails if there are none.
// "containers stopped" waits until none of them runs.
func (s *script) containers(ts *testscript.TestScript, neg bool, args []string) {
	var list []container
	ts.Check(poll(func() (err error) {
		list, err = s.engine.containers(s.name)
		ts.Check(err)
		for _, c := range list {
			if len(args) > 0 && c.state != args[0] {
				return fmt.Errorf("%s is %s", c.name, c.state)
			}
		}
		return nil
	}))
	for _, c := range list {
		_, _ = fmt.Fprintln(ts.Stdout(), c.name, c.state)
	}
	if len(args) == 0 && neg == (len(list) > 0) {
		ts.Fatalf("found %d containers", len(list))
	}
}

// remove-containers removes the script's containers behind box's back.
func (s *script) removeContainers(*testscript.TestScript, bool, []string) {
	list, _ := s.engine.containers(s.name)
	for _, c := range list {
		_, _ = s.engine.run("stop", "-t", "0", c.id)
		_, _ = s.engine.run("rm", "-f", c.id)
	}
}

// engine ARG... runs the engine's own client.
func (s *script) runEngine(ts *testscript.TestScript, _ bool, args []string) {
	output, err := s.engine.run(args...)
	ts.Check(err)
	_, _ = fmt.Fprint(ts.Stdout(), output)
}

// import-image VAR DIR|TAR [FLAG...] makes an image, and sets VAR to its name.
func (s *script) importImage(ts *testscript.TestScript, _ bool, args []string) {
	source, tag := ts.MkAbs(args[1]), "localhost/"+s.name+":"+strings.ToLower(args[0])
	if filepath.Ext(source) != ".tar" {
		ts.Check(ts.Exec("tar", "--owner=0", "--group=0", "--mode=a+rX", "-C", source, "-cf", source+".tar", "."))
		source += ".tar"
	}
	_, err := s.engine.run(append(append([]string{"import"}, args[2:]...), source, tag)...)
	ts.Check(err)
	ts.Setenv(args[0], tag)
	s.imported = append(s.imported, tag)
}

// user-podman leaves box to find the user's Podman, with no socket named.
func (s *script) userPodman(ts *testscript.TestScript, _ bool, _ []string) {
	for _, name := range []string{"CONTAINER_HOST", "CONTAINERS_CONF", "HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"} {
		ts.Setenv(name, os.Getenv(name))
	}
}

// broken-podman points box at a Podman that answers but can't make a container.
func (s *script) brokenPodman(ts *testscript.TestScript, _ bool, _ []string) {
	socket := filepath.Join(ts.Getenv("WORK"), "podman.sock")
	listener, err := net.Listen("unix", socket)
	ts.Check(err)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Libpod-API-Version", "5.0.0")
		w.Header().Set("Content-Type", "application/json")
		body := `{"Id": "` + strings.Repeat("0", 64) + `"}`
		if strings.HasSuffix(r.URL.Path, "/containers/json") {
			body = "[]"
		} else if strings.HasSuffix(r.URL.Path, "/containers/create") {
			w.WriteHeader(http.StatusInternalServerError)
			body = `{"message": "the runtime is broken", "cause": "the runtime is broken", "response": 500}`
		}
		_, _ = fmt.Fprint(w, body)
	})}
	go func() { _ = server.Serve(listener) }()
	ts.Defer(func() { _ = server.Close() })
	ts.Setenv("CONTAINER_HOST", "unix://"+socket)
}
