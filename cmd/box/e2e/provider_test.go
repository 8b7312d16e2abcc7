//go:build linux

package e2e

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// Every answer of the model reports this usage.
const inputTokens, outputTokens = 1000, 50

// order is how a task tells the model what to do.
var order = regexp.MustCompile("Please run `([^`]+)`")

// A provider plays Anthropic's and OpenAI's APIs for real agents. Given the task
// "Please run `CMD`", its model has the agent run CMD, and then says "It printed: OUTPUT".
// If CMD is a URL, it has Claude Code fetch that.
type provider struct {
	key string

	mu       sync.Mutex
	requests []string
	bodies   []byte
}

// A conversation is what the model needs to know of a request.
type conversation struct {
	tools   []string
	command string
	ran     bool
	output  string
}

func (c *conversation) read(text string) {
	if match := order.FindStringSubmatch(text); match != nil {
		c.command, c.ran = match[1], false
	}
}

func (c *conversation) lastWords() string {
	if !c.ran {
		return "Nothing to do."
	}
	return "It printed: " + c.output
}

// provider drives the script's model provider:
//
//	provider start      set KEY, and point the host's variables for keys and base URLs at it
//	provider requests   print the requests since the last time, and put their bodies in $WORK/bodies
//
// A request prints as "STATUS METHOD PATH x-api-key=KEY authorization=VALUE beta=VALUE tools=A,B".
func (s *script) provider(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "start":
		s.model = &provider{key: "sk-made-up-" + rand.Text()}
		host := "models." + ts.Getenv("DOMAIN")
		s.fixtures.sites.Store(host, s.model)
		for _, name := range []string{"KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"} {
			ts.Setenv(name, s.model.key)
		}
		ts.Setenv("ANTHROPIC_BASE_URL", "https://"+host+"/anthropic")
		ts.Setenv("OPENAI_BASE_URL", "https://"+host+"/openai/v1")
	case "requests":
		p := s.model
		p.mu.Lock()
		defer p.mu.Unlock()
		_, _ = io.WriteString(ts.Stdout(), strings.Join(p.requests, ""))
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "bodies"), p.bodies, 0o600))
		p.requests, p.bodies = nil, nil
	default:
		ts.Fatalf("unknown: provider %s", args[0])
	}
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var (
		talk   conversation
		answer func(events, conversation)
		err    error
	)
	switch r.Method + " " + r.URL.Path {
	case "POST /anthropic/v1/messages":
		talk, err = readMessages(body)
		answer = answerMessages
	case "POST /openai/v1/responses":
		talk, err = readResponses(body)
		answer = answerResponses
	}
	status, complaint := http.StatusOK, ""
	switch key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); {
	case key != p.key:
		status, complaint = http.StatusUnauthorized, "Incorrect API key provided: "+key
	case answer == nil:
		status, complaint = http.StatusNotFound, "no such path"
	case err != nil:
		status, complaint = http.StatusBadRequest, err.Error()
	case talk.command == "refuse":
		status, complaint = http.StatusBadRequest, "the model is out of order"
	}

	p.mu.Lock()
	p.requests = append(p.requests, fmt.Sprintf("%d %s %s x-api-key=%s authorization=%s beta=%s tools=%s\n", status, r.Method, r.URL.Path,
		r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get("Anthropic-Beta"), strings.Join(talk.tools, ",")))
	p.bodies = append(append(p.bodies, body...), '\n')
	p.mu.Unlock()

	if status != http.StatusOK {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"type": "error", "error": {"type": "invalid_request_error", "message": %s}}`, quote(complaint)) //nolint:gosec // JSON, for an agent
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	answer(events{w}, talk)
}

// events writes server-sent events.
type events struct{ http.ResponseWriter }

// send writes an object of this type, with the members that format gives.
func (e events) send(kind, format string, args ...any) {
	members := strings.TrimSuffix(fmt.Sprintf(`"type": %q, `, kind)+fmt.Sprintf(format, args...), ", ")
	var line bytes.Buffer
	if err := json.Compact(&line, []byte("{"+members+"}")); err != nil {
		panic(err)
	}
	_, _ = fmt.Fprintf(e, "event: %s\ndata: %s\n\n", kind, &line)
	_ = http.NewResponseController(e.ResponseWriter).Flush()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
