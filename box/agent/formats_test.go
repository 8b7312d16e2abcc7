//go:build linux

package agent

import (
	"slices"
	"strings"
	"sync"
	"testing"
)

// play feeds output to a parser in small pieces, as a pipe may.
func play(format, output string) (t *transcript, events []string) {
	t = &transcript{emit: func(kind, text string) { events = append(events, kind+": "+clip(text, maxEvent)) }}
	w := &lines{mu: new(sync.Mutex), each: func(line []byte) { parsers[format](t, line) }}
	for piece := range slices.Chunk([]byte(output), 37) {
		_, _ = w.Write(piece)
	}
	w.flush()
	return t, events
}

func TestParsers(t *testing.T) {
	const (
		piStart = `{"type":"agent_start"}` + "\n"
		piEnd   = `{"type":"agent_end","messages":[]}` + "\n"
		piDone  = `{"type":"message_end","message":{"role":"assistant","stopReason":"stop","content":[{"type":"text","text":"Done."}],` +
			`"usage":{"input":10,"cacheRead":5,"output":2,"cost":{"total":0.25}}}}` + "\n"
		piError = `{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"529 overloaded"}}` + "\n"
	)
	for _, tt := range []struct {
		name, format, output string
		finished             bool
		result, failure      string
		tokens               Tokens
		cost                 float64
		events               []string
	}{{
		name: "claude works", format: "claude",
		output: `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Edit","input":{"file_path":"a.go","path":7}}]}}
{"type":"user","message":{"content":"a string, this time"}}
{"type":"result","subtype":"success","result":"Done.","total_cost_usd":0.5,"usage":{"input_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":4,"output_tokens":8}}`,
		finished: true, result: "Done.", tokens: Tokens{7, 2, 8}, cost: 0.5, events: []string{"tool: Edit a.go"},
	}, {
		name: "claude calls an error a success", format: "claude",
		output:   `{"type":"result","subtype":"success","is_error":true,"result":"API Error: 400"}`,
		finished: true, result: "API Error: 400", failure: "API Error: 400",
	}, {
		name: "claude runs out of turns", format: "claude",
		output:   `{"type":"result","subtype":"error_max_turns"}`,
		finished: true, failure: "error_max_turns",
	}, {
		name: "claude's last event is cut off", format: "claude",
		output: "a warning\n" + `{"type":"result","subtype":"success","is_err`,
		events: []string{"log: a warning"},
	}, {
		name: "codex recovers", format: "codex",
		output: `{"type":"error","message":"Reconnecting"}
{"type":"item.started","item":{"type":"command_execution","command":"ls"}}
{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}
{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":2}}`,
		finished: true, result: "Done.", tokens: Tokens{10, 4, 2},
		events: []string{"log: Reconnecting", "tool: ls", "message: Done."},
	}, {
		name: "codex fails", format: "codex",
		output:   `{"type":"turn.failed","error":{"message":"no\nquota"}}`,
		finished: true, failure: "no quota",
	}, {
		name: "codex leaves a turn open", format: "codex",
		output: `{"type":"turn.completed"}` + "\n" + `{"type":"turn.started"}`,
	}, {
		name: "pi adds up", format: "pi", output: piStart + piDone + piDone + piEnd,
		finished: true, result: "Done.", tokens: Tokens{30, 10, 4}, cost: 0.5, events: []string{"message: Done.", "message: Done."},
	}, {
		name: "pi fails", format: "pi", output: piStart + piError + piEnd,
		finished: true, failure: "529 overloaded",
	}, {
		name: "pi retries", format: "pi", output: piStart + piError + piEnd + piStart + piDone + piEnd,
		finished: true, result: "Done.", tokens: Tokens{15, 5, 2}, cost: 0.25, events: []string{"message: Done."},
	}, {
		name: "pi settles", format: "pi", output: piStart + piDone + piEnd + `{"type":"agent_settled","aborted":false}`,
		finished: true, result: "Done.", tokens: Tokens{15, 5, 2}, cost: 0.25, events: []string{"message: Done."},
	}, {
		name: "pi is aborted after a good turn", format: "pi", output: piStart + piDone + piEnd + `{"type":"agent_settled","aborted":true}`,
		finished: true, result: "Done.", failure: "its run was aborted", tokens: Tokens{15, 5, 2}, cost: 0.25, events: []string{"message: Done."},
	}, {
		name: "pi says nothing", format: "pi", output: piStart + piEnd,
		finished: true, failure: "it gave no answer",
	}, {
		name: "pi's conversation is over the limit", format: "pi",
		output:   piStart + piDone + `{"type":"agent_end","messages":["` + strings.Repeat("x", maxLine) + `"]}`,
		finished: true, result: "Done.", tokens: Tokens{15, 5, 2}, cost: 0.25, events: []string{"message: Done."},
	}, {
		name: "text", format: "text", output: "one\ntwo",
		result: "one\ntwo\n", events: []string{"message: one", "message: two"},
	}} {
		got, events := play(tt.format, tt.output)
		if got.finished != tt.finished || got.result != tt.result || got.failure != tt.failure || got.tokens != tt.tokens {
			t.Errorf("%s: got %+v", tt.name, got)
		}
		if got.cost == nil && tt.cost != 0 || got.cost != nil && *got.cost != tt.cost {
			t.Errorf("%s: the cost is not %v", tt.name, tt.cost)
		}
		if !slices.Equal(events, tt.events) {
			t.Errorf("%s: got events %q, want %q", tt.name, events, tt.events)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	var lengths []int
	w := &lines{mu: new(sync.Mutex), each: func(line []byte) { lengths = append(lengths, len(line)) }}
	for range 3 {
		_, _ = w.Write(make([]byte, maxLine/2+1))
	}
	_, _ = w.Write([]byte("\nnext\n"))
	if want := []int{maxLine, len("next")}; !slices.Equal(lengths, want) {
		t.Errorf("got lines of %v bytes, want %v", lengths, want)
	}
	got, _ := play("text", strings.Repeat("a line of chatter\n", 1000)+"the end")
	if len(got.result) > maxEvent || !strings.HasSuffix(got.result, "the end\n") {
		t.Errorf("kept %d bytes: %q", len(got.result), got.result)
	}
}
