//go:build linux

package srt

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"box/box/internal/disk"
	"box/devcontainer/jsonc"
)

func translate(t *testing.T, text string) (string, error) {
	t.Helper()
	home := disk.Resolve(t.TempDir())
	for _, dir := range []string{"shop/out", "shop/src/.vscode", "shop/src/a/b/.idea", "data/holdout", ".ssh", "refused"} {
		if err := os.MkdirAll(home+"/"+dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	root, err := jsonc.Parse("srt.json", []byte(text))
	if err != nil || !Is(root) {
		t.Fatalf("%s is not srt's: %v", text, err)
	}
	p, err := Read(root, Place{Dir: home + "/shop", Home: home, Project: home + "/shop", System: func() []string { return []string{"/usr", "/opt/tool"} }, CheckMount: func(path string) error {
		if path == home+"/refused" {
			return errors.New("no")
		}
		return nil
	}})
	var parts []string
	for _, list := range []struct {
		name   string
		values []string
	}{{"allow", p.Allow}, {"deny", p.Deny}, {"write", p.Write}, {"protect", p.Protect}, {"hide", p.Hide}, {"mount", p.Mounts}} {
		if len(list.values) > 0 {
			parts = append(parts, fmt.Sprint(list.name, list.values))
		}
	}
	if !p.ReadOnly {
		parts = append(parts, "writable")
	}
	for _, o := range p.Omitted {
		parts = append(parts, "-"+o.Field)
	}
	return strings.ReplaceAll(strings.Join(parts, " "), home, "~"), err
}

func TestRead(t *testing.T) {
	for text, want := range map[string]string{ //nolint:gosec // "credentials" is a key of srt's.
		`{"network": {"allowedDomains": [], "allowLocalBinding": false}}`:                                        "",
		`{"network": {"allowedDomains": ["*.a.test", "localhost"], "deniedDomains": ["x.a.test", "127.0.0.1"]}}`: "allow[*.a.test] deny[x.a.test] -network.allowedDomains",
		`{"network": {"allowedDomains": ["a.test"], "deniedDomains": ["*"]}}`:                                    "",
		`{"network": {"allowedDomains": ["a.test:22", "*.b.test"], "deniedDomains": ["*:22"]}}`:                  "allow[a.test:22 *.b.test] deny[a.test:22 *.b.test:22]",
		`{"network": {"allowedDomains": ["a.test"], "deniedResolvedAddresses": ["10.0.0.0/8"]}}`:                 "-network.deniedResolvedAddresses",
		`{"network": {"allowUnixSockets": ["/x"]}, "allowPty": true}`:                                            "-allowPty -network.allowUnixSockets",

		`{"filesystem": {"allowWrite": [".", "/tmp"], "denyWrite": [".env", "src/**"], "denyRead": ["~/.ssh"]}}`: "protect[~/shop/.env ~/shop/src ~/shop/src/.vscode] writable",
		`{"filesystem": {"allowWrite": ["out/**", "missing", "*.log"]}}`:                                         "write[~/shop/out] protect[~/shop/src/.vscode] -filesystem.allowWrite -filesystem.allowWrite",
		`{"filesystem": {"allowWrite": ["~"]}}`:                                                                  "protect[~/shop/src/.vscode] writable -filesystem.allowWrite",
		`{"filesystem": {"allowWrite": [".", "~/data"], "denyWrite": ["~"]}}`:                                    "",
		`{"filesystem": {"allowWrite": ["~/data", "~/refused"], "denyWrite": ["~/data/holdout"]}}`:               "protect[~/data/holdout] mount[~/data:rw] -filesystem.allowWrite",
		`{"filesystem": {"denyRead": ["~", "~/data/holdout", "**/.env"], "allowRead": [".", "~/data"]}}`:         "hide[~/data/holdout ~/shop/**/.env] mount[~/data]",
		`{"filesystem": {"denyRead": ["~/data"], "allowWrite": ["~/data/holdout"]}}`:                             "-filesystem.allowWrite",
		`{"filesystem": {"denyRead": ["src", "/usr/share/doc"], "allowRead": ["src/a"]}}`:                        "hide[~/shop/src /usr/share/doc] -filesystem.allowRead",
		`{"filesystem": {"denyRead": ["/"], "allowRead": [".", "/usr"]}}`:                                        "hide[/opt/tool]",
		`{"filesystem": {"denyRead": ["/**/data"], "allowWrite": ["~/data/holdout"]}}`:                           "hide[/**/data] -filesystem.allowWrite",
		`{"filesystem": {}, "credentials": {"files": [{"path": "key", "mode": "mask"}]}}`:                        "hide[~/shop/key] -credentials.files",
	} {
		if got, err := translate(t, text); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"filesystem": {"denyRead": ["~"]}}`:                  "srt.json:1:29: denyRead covers the project",
		`{"filesystem": {"denyRead": ["~/*"]}}`:                "covers the project",
		`{"filesystem": {"denyRead": ".env"}}`:                 "expected a list of strings",
		`{"filesystem": {"denyReed": [".env"]}}`:               `did you mean "denyRead"?`,
		`{"network": {}, "credentials": {"files": [".env"]}}`:  "each with a path",
		`{"filesystem": []}`:                                   "expected a JSON object",
		`{"network": {"deniedDomains": ["evil*.test"]}}`:       "invalid host",
		`{"network": {"deniedDomains": ["a.test", 7]}}`:        "expected a list of strings",
		`{"network": {}, "filesystm": {"denyRead": [".env"]}}`: `did you mean "filesystem"?`,
	} {
		if _, err := translate(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}
