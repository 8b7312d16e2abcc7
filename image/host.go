package image

import (
	"path/filepath"
	"slices"
	"strings"
)

// Host is the name that selects the machine's own system in place of an image.
const Host = "host"

// A System is what turns the [Empty] image into the host image.
type System struct {
	// Folders are the folders and files to mount read-only, each at its own path.
	Folders []string
	// Hidden are the paths inside Folders to cover with an empty folder or file.
	Hidden []string
	// Env holds PATH, and the variables that make pip and npm install into $HOME/.local.
	Env []string
}

// HostSystem chooses the parts of this machine that a box may see, given the host's PATH. Folders in
// private are never shown. Folders in visible are mounted by the caller, so PATH entries inside them
// are kept.
func HostSystem(path string, private, visible []string) System {
	return rootDir("/").system(path, private, visible)
}

func (t rootDir) system(path string, private, visible []string) System {
	private = t.resolveAll(private)
	// Some service accounts have / as their home. That must not make everything private.
	private = slices.DeleteFunc(private, func(folder string) bool { return folder == "/" })
	entries := append(filepath.SplitList(path), standardPath...)
	entries = slices.DeleteFunc(entries, func(entry string) bool { return !filepath.IsAbs(entry) })

	folders := t.folders(t.resolveAll(entries), private)
	hidden := t.hidden(folders, entries, private)

	var kept []string
	for _, entry := range entries {
		entry = filepath.Clean(entry)
		resolved, exists := t.resolve(entry)
		switch {
		case within(entry, visible):
		case exists && within(resolved, visible):
			entry = resolved
		case !exists || !within(resolved, folders) || within(resolved, hidden):
			continue
		case !within(entry, binAndLibFolders) && (!within(entry, folders) || within(entry, hidden)):
			entry = resolved // the symlink that leads there is not visible in the box
		}
		if !slices.Contains(kept, entry) {
			kept = append(kept, entry)
		}
	}
	return System{Folders: folders, Hidden: hidden, Env: append([]string{"PATH=" + strings.Join(kept, ":")}, installEnv...)}
}

// folders lists what to mount, given the resolved entries of PATH.
func (t rootDir) folders(entries, private []string) []string {
	folders := []string{"/usr"}
	for _, folder := range binAndLibFolders {
		if t.isFolder(folder) {
			folders = append(folders, folder)
		}
	}
	for _, entry := range entries {
		if toolchain := toolchainOf(entry); toolchain != "" && !within(entry, private) {
			folders = append(folders, toolchain)
		}
	}
	for _, pattern := range sharedEtcFiles {
		folders = append(folders, t.glob("/etc/"+pattern)...)
	}
	// An engine follows symlinks when it mounts, so check where each path leads.
	return outermost(slices.DeleteFunc(folders, func(folder string) bool {
		resolved, exists := t.resolve(folder)
		return !exists || within(resolved, private)
	}))
}

// toolchainOf returns the folder outside /usr that a PATH entry's programs need.
func toolchainOf(entry string) string {
	if rest, ok := strings.CutPrefix(entry, "/opt/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		return "/opt/" + name
	}
	if strings.HasPrefix(entry, "/nix/store/") {
		return "/nix/store"
	}
	return ""
}

// hidden lists the private folders and secrets that the mounts would show.
func (t rootDir) hidden(folders, entries, private []string) []string {
	candidates := slices.Clone(private)
	for _, pattern := range secrets {
		candidates = append(candidates, t.glob(pattern)...)
	}
	var prefixes []string
	for _, entry := range t.resolveAll(entries) {
		if within(entry, folders) {
			prefixes = append(prefixes, filepath.Dir(entry))
		}
	}
	slices.Sort(prefixes)
	for _, prefix := range slices.Compact(prefixes) {
		for _, name := range toolSettings {
			candidates = append(candidates, filepath.Join(prefix, name))
		}
	}

	candidates = t.resolveAll(candidates)
	var hidden []string
	for _, folder := range folders {
		// If folder is a symlink, the box sees the target's files under folder's own path.
		source, _ := t.resolve(folder)
		for _, candidate := range candidates {
			if rest, ok := strings.CutPrefix(candidate, source+"/"); ok {
				hidden = append(hidden, filepath.Join(folder, rest))
			}
		}
	}
	return outermost(hidden)
}

// resolveAll returns where the paths lead, leaving out those that lead nowhere.
func (t rootDir) resolveAll(paths []string) []string {
	var all []string
	for _, path := range paths {
		if resolved, exists := t.resolve(path); exists {
			all = append(all, resolved)
		}
	}
	return all
}
