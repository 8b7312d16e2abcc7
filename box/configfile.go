package box

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// configKeys gives each key with an example of its value.
var configKeys = []struct{ key, example string }{
	{"engine", `"podman"`}, {"image", `"ubuntu:24.04"`}, {"network", `"dev"`}, {"domains", `["example.com"]`},
	{"memory", `"16g"`}, {"cpus", `2`}, {"pids", `4096`}, {"mounts", `["~/datasets"]`},
}

// readConfigFile reads JSON with comments and trailing commas, as any editor saves it.
func readConfigFile(path, home string) (Settings, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, nil
	} else if err != nil {
		return Settings{}, withHint(err, "make the file readable, or move it away")
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return Settings{}, err
	}
	const syntaxHint = `the file holds one JSON object, as in {"network": "dev", "domains": ["example.com"]}`
	root, err := hujson.Parse(append(text, '\n'))
	if err != nil {
		return Settings{}, problem(syntaxHint, "%s: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root.Standardize()
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return Settings{}, problem(syntaxHint, "%s is not a JSON object", path)
	}

	var all Settings
	seen := map[string]bool{}
	for _, member := range object.Members {
		key := member.Name.Value.(hujson.Literal).String()
		one, err := readMember(key, member.Value.Pack(), home)
		if seen[key] {
			err = problem("keep one of them", "the key %q appears twice", key)
		}
		if err != nil {
			before := text[:member.Name.StartOffset]
			return Settings{}, fmt.Errorf("%s:%d:%d: %w", path, 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'), err)
		}
		all, seen[key] = one.over(all), true
	}
	return all, nil
}

func readMember(key string, value []byte, home string) (s Settings, err error) {
	var keys []string
	for _, known := range configKeys {
		if keys = append(keys, known.key); key != known.key {
			continue
		}
		err := json.Unmarshal(fmt.Appendf(nil, "{%q:%s}", key, value), &s)
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return s, problem(fmt.Sprintf("write it as in %q: %s", key, known.example), "wrong kind of value for %q", key)
		} else if err != nil {
			return s, err
		}
		return s.normalized("", home)
	}
	hint := "the keys are " + strings.Join(keys, ", ")
	for _, known := range keys {
		if editDistance(strings.ToLower(key), known) <= 2 || key == "allow" && known == "domains" {
			hint = fmt.Sprintf("did you mean %q?", known)
		}
	}
	return s, problem(hint, "unknown key %q", key)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
