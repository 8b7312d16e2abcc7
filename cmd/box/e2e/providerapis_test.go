//go:build linux

package e2e

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
)

// content is, in both APIs, a string or a list of parts.
type content []part

type part struct {
	Type, Text string
	Content    content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = make(content, 1)
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) String() string {
	var text strings.Builder
	for _, p := range c {
		text.WriteString(p.Text)
	}
	return text.String()
}

type tool struct {
	Name, Type string
	Tools      []tool // of a namespace
}

func toolNames(tools []tool) (names []string) {
	for _, t := range tools {
		names = append(append(names, cmp.Or(t.Name, t.Type)), toolNames(t.Tools)...)
	}
	return names
}

// readMessages reads a request to Anthropic's Messages API.
func readMessages(body []byte) (conversation, error) {
	var request struct {
		Tools    []tool
		Messages []struct{ Content content }
	}
	err := json.Unmarshal(body, &request)
	talk := conversation{tools: toolNames(request.Tools)}
	for _, message := range request.Messages {
		for _, p := range message.Content {
			talk.read(p.Text)
			if p.Type == "tool_result" {
				talk.ran, talk.output = true, p.Content.String()
			}
		}
	}
	return talk, err
}

func answerMessages(e events, talk conversation) {
	e.send("message_start", `"message": {"id": "msg_%s", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [],
		"usage": {"input_tokens": %d, "output_tokens": 0}}`, rand.Text(), inputTokens)
	reason := "end_turn"
	wanted, input := "bash", `{"command": `+quote(talk.command)+`}`
	if strings.HasPrefix(talk.command, "https://") {
		wanted, input = "WebFetch", `{"url": `+quote(talk.command)+`, "prompt": "Sum it up."}`
	}
	called := slices.IndexFunc(talk.tools, func(name string) bool { return strings.EqualFold(name, wanted) })
	if talk.command != "" && !talk.ran && called >= 0 {
		reason = "tool_use"
		e.send("content_block_start", `"index": 0, "content_block": {"type": "tool_use", "id": "toolu_%s", "name": %q, "input": {}}`, rand.Text(), talk.tools[called])
		e.send("content_block_delta", `"index": 0, "delta": {"type": "input_json_delta", "partial_json": %s}`, quote(input))
	} else {
		e.send("content_block_start", `"index": 0, "content_block": {"type": "text", "text": ""}`)
		e.send("content_block_delta", `"index": 0, "delta": {"type": "text_delta", "text": %s}`, quote(talk.lastWords()))
	}
	e.send("content_block_stop", `"index": 0`)
	e.send("message_delta", `"delta": {"stop_reason": %q}, "usage": {"output_tokens": %d}`, reason, outputTokens)
	e.send("message_stop", "")
}

// readResponses reads a request to OpenAI's Responses API.
func readResponses(body []byte) (conversation, error) {
	var request struct {
		Tools []tool
		Input []struct {
			Type            string
			Content, Output content
			Tools           []tool
		}
	}
	err := json.Unmarshal(body, &request)
	talk := conversation{tools: toolNames(request.Tools)}
	for _, item := range request.Input {
		talk.tools = append(talk.tools, toolNames(item.Tools)...)
		talk.read(item.Content.String())
		if strings.HasSuffix(item.Type, "call_output") {
			talk.ran, talk.output = true, item.Output.String()
		}
	}
	return talk, err
}

func answerResponses(e events, talk conversation) {
	id := rand.Text()
	e.send("response.created", `"response": {"id": "resp_%s"}`, id)
	if talk.command != "" && !talk.ran {
		// Codex's one tool runs JavaScript, which calls the others. Unless told to wait, they return early.
		program := `// @exec: {"yield_time_ms": 120000}
			let step = await tools.exec_command({cmd: ` + quote(talk.command) + `}), output = step.output
			while (step.session_id) output += (step = await tools.write_stdin({session_id: step.session_id})).output
			text(output)`
		e.send("response.output_item.done", `"item": {"type": "custom_tool_call", "call_id": "call_%s", "name": "exec", "input": %s}`, id, quote(program))
	} else {
		e.send("response.output_item.done", `"item": {"type": "message", "id": "msg_%s", "role": "assistant",
			"content": [{"type": "output_text", "text": %s}]}`, id, quote(talk.lastWords()))
	}
	e.send("response.completed", `"response": {"id": "resp_%s", "usage": {"input_tokens": %d, "output_tokens": %d, "total_tokens": %d}}`,
		id, inputTokens, outputTokens, inputTokens+outputTokens)
}
