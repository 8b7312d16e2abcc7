//go:build linux

package srt

import (
	"os"
	"slices"
	"strings"
	"testing"

	"box/box/fuzztest"
	"box/box/internal/access"
	"box/box/internal/disk"
	"box/devcontainer/jsonc"
	"box/proxy"
)

// FuzzRead checks that the result is no wider than the file.
func FuzzRead(f *testing.F) {
	for _, seed := range fuzztest.Variants(
		`{"network": {"allowedDomains": ["*.a.test", "b.test:22", "c.test"], "deniedDomains": ["x.a.test", "*:22"]}}`,
		`{"filesystem": {"allowWrite": ["out", "~/data"], "denyWrite": ["out/keep"], "denyRead": ["~/keys", "**/.env"], "allowRead": ["~/data"]}}`,
		`{"filesystem": {"allowWrite": ["."], "denyRead": ["out"]}, "credentials": {"files": [{"path": "key", "mode": "deny"}]}}`,
	) {
		f.Add([]byte(seed))
	}
	home := disk.Resolve(f.TempDir())
	project := home + "/shop"
	for _, dir := range []string{"shop/out/keep", "data", "keys"} {
		if err := os.MkdirAll(home+"/"+dir, 0o700); err != nil {
			f.Fatal(err)
		}
	}
	place := Place{Dir: project, Home: home, Project: project, System: func() []string { return nil }, CheckMount: func(string) error { return nil }}
	f.Fuzz(func(t *testing.T, text []byte) {
		root, _ := jsonc.Parse("srt.json", text)
		p, err := Read(root, place)
		if err != nil {
			return
		}
		list := func(section, key string) (texts []string) {
			for _, v := range root.Get(section).Get(key).Elements() {
				texts = append(texts, v.Text())
			}
			return texts
		}
		granted := proxy.Allowlist{Rules: rulesOf(p.Allow), Deny: rulesOf(p.Deny)}
		for _, rule := range rulesOf(p.Allow) {
			if !slices.Contains(rulesOf(list("network", "allowedDomains")), rule) {
				t.Errorf("%s is allowed, and not listed", rule)
			}
		}
		for _, rule := range rulesOf(list("network", "deniedDomains")) {
			if granted.Covers(rule.String()) {
				t.Errorf("%s is denied, and can be reached", rule)
			}
		}
		writable := !p.ReadOnly || len(p.Write) > 0 || slices.ContainsFunc(p.Mounts, func(m string) bool { return strings.HasSuffix(m, ":rw") })
		if writable && len(list("filesystem", "allowWrite")) == 0 {
			t.Errorf("without allowWrite, it gives %+v", p)
		}
		if slices.Contains(list("filesystem", "denyRead"), "out") && !holds(p.Hide, project+"/out") {
			t.Errorf("out can be read: %+v", p)
		}
		if keep := project + "/out/keep"; slices.Contains(list("filesystem", "denyWrite"), "out/keep") && (!p.ReadOnly || holds(p.Write, keep)) && !holds(p.Protect, keep) {
			t.Errorf("out/keep can be written: %+v", p)
		}
	})
}

func rulesOf(entries []string) (rules []proxy.Rule) {
	for _, entry := range entries {
		if rule, err := proxy.ParseRule(entry); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

func holds(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return access.Holds(pattern, path) })
}

func TestLongLists(t *testing.T) {
	list := func(entry string, n int) string { return "[" + strings.Repeat(entry+",", n) + "]" }
	for text, want := range map[string]string{
		`{"network": {"allowedDomains": ` + list(`"a.test"`, maxHosts+1) + `}}`:                                             "more than 10000 entries",
		`{"network": {"allowedDomains": ` + list(`"a.test"`, maxHosts) + `, "deniedDomains": ` + list(`"*:1"`, 9999) + `}}`: "more than 20000 rules",
		`{"filesystem": {"denyRead": ` + list(`"a"`, maxPaths+1) + `}}`:                                                     "more than 1000 entries",
		`{"filesystem": {}, "credentials": {"files": ` + list(`{"path": "a"}`, maxPaths+1) + `}}`:                           "more than 1000 entries",
	} {
		if _, err := translate(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %v, want %s", text, err, want)
		}
	}
}
