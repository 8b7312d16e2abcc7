//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// setting is one line of git config. Key is section.name or section.subsection.name.
// The section and the name are in lower case.
type setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (s setting) split() (section, subsection, name string) {
	section, rest, _ := strings.Cut(s.Key, ".")
	if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		return section, rest[:dot], rest[dot+1:]
	}
	return section, "", rest
}

type config []setting

func (c config) byKey() map[string][]string {
	values := map[string][]string{}
	for _, s := range c {
		values[s.Key] = append(values[s.Key], s.Value)
	}
	return values
}

func (c config) get(key string) string {
	for _, s := range slices.Backward(c) {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

func (c config) enabled(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(c.get(key)))
}

// only returns the settings that have one of the keys.
func (c config) only(keys ...string) config {
	return slices.DeleteFunc(slices.Clone(c), func(s setting) bool { return !slices.Contains(keys, s.Key) })
}

var configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (c config) text() []byte {
	var out []byte
	var current string
	for _, s := range c {
		section, subsection, name := s.split()
		if subsection != "" {
			section += ` "` + configEscaper.Replace(subsection) + `"`
		}
		if section != current {
			out = fmt.Appendf(out, "[%s]\n", section)
			current = section
		}
		out = fmt.Appendf(out, "\t%s = \"%s\"\n", name, configEscaper.Replace(s.Value))
	}
	return out
}

func (f folder) readConfig(name string) (config, error) {
	data, err := f.read(name, maxText)
	if err != nil {
		return nil, err
	}
	return parseConfig(string(data))
}

var errConfigSyntax = errors.New("git config has a syntax error")

// parseConfig reads one file and, unlike git, follows no include.
func parseConfig(text string) (config, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	var c config
	var section string
	for ok := !strings.Contains(text, "\x00"); ok; {
		text = strings.TrimLeft(text, " \t\n")
		switch {
		case text == "":
			return c, nil
		case text[0] == '#' || text[0] == ';':
			_, text, _ = strings.Cut(text, "\n")
		case text[0] == '[':
			section, text, ok = cutSection(text[1:])
		default:
			name, rest := cutName(text, "-")
			value := "true"
			text = strings.TrimLeft(rest, " \t")
			ok = name != "" && section != ""
			if ok && strings.HasPrefix(text, "=") {
				value, text, ok = cutValue(text[1:])
			}
			c = append(c, setting{section + "." + name, value})
		}
	}
	return nil, errConfigSyntax
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func cutName(text, punctuation string) (name, rest string) {
	rest = strings.TrimLeft(text, alphanumeric+punctuation)
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}

func cutSection(text string) (section, rest string, ok bool) {
	section, text = cutName(text, "-.")
	text, quoted := strings.CutPrefix(strings.TrimLeft(text, " \t"), `"`)
	if !quoted {
		rest, ok = strings.CutPrefix(text, "]")
		return section, rest, ok
	}
	var subsection []byte
	for i := 0; i < len(text)-1 && text[i] != '\n'; i++ {
		switch text[i] {
		case '"':
			rest, ok = strings.CutPrefix(text[i+1:], "]")
			return section + "." + string(subsection), rest, ok
		case '\\':
			i++
		}
		subsection = append(subsection, text[i])
	}
	return "", "", false
}

var configEscapes = map[byte]string{'\n': "", 'n': "\n", 't': "\t", 'b': "\b", '\\': `\`, '"': `"`}

func cutValue(text string) (value, rest string, ok bool) {
	var out []byte
	kept, quoted := 0, false // kept is the length of out without trailing blanks
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' || !quoted && (c == '#' || c == ';'):
			return string(out[:kept]), text[i:], !quoted
		case !quoted && (c == ' ' || c == '\t'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			escaped, known := configEscapes[text[i]]
			if !known {
				return "", "", false
			}
			out = append(out, escaped...)
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	return string(out[:kept]), "", !quoted
}
