//go:build linux

package agent

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"box/devcontainer/jsonc"
)

// A hostFile is where an agent keeps a login: in the folder that a variable
// names, or else in one within the user's home.
type hostFile struct{ variable, folder, name string }

func (f hostFile) path() string {
	if f.name == "" {
		return ""
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(f.variable), filepath.Join(home, f.folder)), f.name)
}

// inHome is the file's usual path within a home.
func (f hostFile) inHome() string { return path.Join(f.folder, f.name) }

// field returns the text at keys, as in "tokens.access_token", or "". The key * is the first member.
func (f hostFile) field(keys string) string {
	text, err := os.ReadFile(f.path())
	if err != nil || keys == "" {
		return ""
	}
	value, _ := jsonc.Parse(f.name, text) // its error might quote a secret
	for key := range strings.SplitSeq(keys, ".") {
		if members, _ := value.Members(); key == "*" && len(members) > 0 {
			key = members[0].Key
		}
		value = value.Get(key)
	}
	return value.Text()
}
