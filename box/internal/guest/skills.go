package guest

import (
	"os"
	"path/filepath"
)

// imageSkills is where bundles put their skills, a folder for each.
const imageSkills = "/usr/local/share/box/skills"

// linkSkills shows agents the skills in from. It keeps no record: a link into
// from is the guest's, and all else is the user's and stays.
func linkSkills(from, home string) {
	skills, _ := os.ReadDir(from)
	for _, agent := range []string{".claude", ".agents"} {
		to := filepath.Join(home, agent, "skills")
		dropStaleSkills(from, to)
		for _, skill := range skills {
			if source := filepath.Join(from, skill.Name()); isFolder(source) && os.MkdirAll(to, 0o750) == nil {
				_ = os.Symlink(source, filepath.Join(to, skill.Name())) // fails if the name is taken
			}
		}
	}
}

func dropStaleSkills(from, to string) {
	if !isFolder(to) {
		return
	}
	entries, _ := os.ReadDir(to)
	for _, entry := range entries {
		link, source := filepath.Join(to, entry.Name()), filepath.Join(from, entry.Name())
		if target, _ := os.Readlink(link); target == source && !isFolder(source) {
			_ = os.Remove(link)
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
