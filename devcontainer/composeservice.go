package devcontainer

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// readService reads a service that starts with the box, but for what it needs.
func (c *compose) readService(name string) Service {
	layers := c.layersOf(name)
	s := Service{
		Name: c.hostName(last(layers), name), Aliases: c.aliases(name),
		Entrypoint: c.command(layers, "entrypoint"), Command: c.command(layers, "command"),
		Env: assignments(c.readEnvironment(name)), User: c.readUser(layers), Dir: c.scalar(layers, "working_dir"),
		Ports: c.ports(name), Health: c.healthCheck(layers), StopSignal: c.scalar(layers, "stop_signal"),
	}
	s.Image, s.Build = c.readImage(name, "write the image's name there, or pass its variable with --env")
	if s.Dir != "" && !path.IsAbs(s.Dir) {
		c.decode.fail(last(field(layers, "working_dir")), errors.New("working_dir must be an absolute path"))
	}
	switch policy, _, _ := strings.Cut(c.scalar(layers, "restart"), ":"); policy {
	case "always", "unless-stopped":
		s.Restart = RestartAlways
	case "on-failure":
		s.Restart = RestartOnFailure
	}
	c.readMounts(&s)
	c.ignoreFields(name, serviceFields)
	for _, key := range []string{"post_start", "pre_stop", "scale", "deploy.replicas"} {
		if v := last(field(layers, key)); !v.isEmpty() && v.raw() != "1" {
			c.unsupported.add("services."+name+"."+key, "a service is one container that runs one command")
		}
	}
	return s
}

// command reads a list of arguments, or a string that is split into them. It is nil if the field is not given.
func (c *compose) command(layers []layer, key string) []string {
	v := last(field(layers, key))
	if v.isNull() {
		return nil
	}
	if !v.isScalar() {
		return c.texts(v.node, key)
	}
	args, closed := splitWords(c.text(v.node, key))
	if !closed {
		c.decode.fail(v, errors.New(key+" has a quote that is not closed"))
	}
	return args
}

func (c *compose) texts(list node, key string) []string {
	texts := []string{}
	for _, element := range list.oneOrMore() {
		texts = append(texts, c.text(element, "an entry of "+key))
	}
	return texts
}

// splitWords splits at spaces outside quotes. As in Compose, no shell is involved, so $ and && are plain text.
func splitWords(text string) (words []string, closed bool) {
	words = []string{}
	var word strings.Builder
	var quote rune
	var inWord, escaped bool
	for _, r := range text + " " {
		switch {
		case escaped:
			escaped = false
			word.WriteRune(r)
		case r == '\\' && quote != '\'':
			inWord, escaped = true, true
		case quote == 0 && (r == '"' || r == '\''):
			inWord, quote = true, r
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0 || !unicode.IsSpace(r):
			inWord = true
			word.WriteRune(r)
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	return words, !inWord
}

// ports returns the service's own side of its TCP ports, without ranges.
func (c *compose) ports(name string) (ports []uint16) {
	layers := c.layersOf(name)
	for _, entry := range slices.Concat(c.entries(layers, "ports"), c.entries(layers, "expose")) {
		v := entry.node
		if !v.isScalar() && v.get("protocol").raw() != "udp" {
			v = v.get("target")
		}
		// A variable is mostly the host's side, which doesn't matter here.
		text := strings.TrimSuffix(c.interpolate(v, func(string) {}), "/tcp")
		if port, err := strconv.ParseUint(text[strings.LastIndex(text, ":")+1:], 10, 16); err == nil && port > 0 {
			ports = append(ports, uint16(port))
		}
	}
	return ports
}

func (c *compose) healthCheck(service []layer) (h HealthCheck) {
	layers := field(service, "healthcheck")
	switch test := last(field(layers, "test")); {
	case c.scalar(layers, "disable") == "true":
		h.Test = []string{"NONE"}
	case test.isScalar():
		h.Test = []string{"CMD-SHELL", c.text(test.node, "test")}
	case !test.isEmpty():
		h.Test = c.texts(test.node, "test")
		if h.Test[0] != "NONE" && (len(h.Test) < 2 || h.Test[0] != "CMD" && h.Test[0] != "CMD-SHELL") {
			c.decode.fail(test, errors.New("a healthcheck's test must be a string, or a list that starts with CMD, CMD-SHELL or NONE"))
		}
	}
	h.Interval, h.Timeout, h.StartPeriod = c.duration(layers, "interval"), c.duration(layers, "timeout"), c.duration(layers, "start_period")
	if text := c.scalar(layers, "retries"); text != "" {
		retries, err := strconv.ParseUint(text, 10, 31)
		if h.Retries = int(retries); err != nil {
			c.decode.fail(last(field(layers, "retries")), errors.New("retries must be a whole number"))
		}
	}
	return h
}

func (c *compose) duration(layers []layer, key string) time.Duration {
	text := c.scalar(layers, key)
	d, err := time.ParseDuration(text)
	if text != "" && (err != nil || d < 0) {
		c.decode.fail(last(field(layers, key)), fmt.Errorf("%s must be a duration, such as 10s or 1m30s", key))
	}
	return d
}
