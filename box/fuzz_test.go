//go:build linux

package box

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"box/box/fuzztest"
)

func FuzzConfigFile(f *testing.F) {
	for _, seed := range fuzztest.Variants(
		`{"network": "locked", "domains": ["*.a.test", "https://b.test:8443/c"], "deny": ["x.a.test"], /* d */}`,
		`{"memory": "1.5g", "pids": 64, "cpus": 0.5, "cpu_time": "1m30s", "upload": "1k", "gpu": false}`,
		`{"read_only": true, "write": ["out/**"], "hide": ["~/.env"], "mounts": ["~/data:rw"], "image": "a/b:c", "packages": ["jq"]}`,
		`{"routes": {"a": {"url": "https://a.test/v1", "secret": {"env": "KEY"}, "allow": ["GET /b/**"], "secret_env": "KEY"}}}`,
	) {
		f.Add([]byte(seed))
	}
	const home = "/nonexistent/home"
	file := filepath.Join(f.TempDir(), "config.json")
	f.Fuzz(func(t *testing.T, text []byte) {
		must(t, os.WriteFile(file, text, 0o600))
		c, err := readConfigFile(file, home)
		if err != nil {
			if Hint(err) == "" || !strings.HasPrefix(err.Error(), file+":") {
				t.Errorf("the error lacks the file or a hint: %v", err)
			}
			return
		}
		if err := c.settings.check(); err != nil {
			t.Errorf("accepted settings that are wrong: %v", err)
		}
		for _, key := range c.settings.keys() {
			if c.root.Get(key).IsZero() {
				t.Errorf("%s is set, and the file doesn't have it", key)
			}
		}
		for _, route := range c.routes {
			if _, err := route.parse(); err != nil || route.Secret.sources() != 1 {
				t.Errorf("accepted the route %+v: %v", route, err)
			}
		}
		// A box saves its settings, and must get the same ones back.
		var loaded Settings
		saved, err := json.Marshal(c.settings)
		must(t, errors.Join(err, json.Unmarshal(saved, &loaded)))
		if again, _ := json.Marshal(loaded); string(again) != string(saved) {
			t.Errorf("saved as %s, and loaded as %s", saved, again)
		}
	})
}
