package devcontainer

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"box/devcontainer/jsonc"
	"box/worktree/safefile"
)

// A projectMount is a mount of the project's top folder that a file asks for.
type projectMount struct{ field, target string }

func (r *reader) defaultMount() string {
	return path.Join("/workspaces", path.Base(r.files.Path))
}

func (r *reader) setWorkspace(mount, folder string) {
	r.config.Workspace = Workspace{mount, folder}
	r.decode.variables = r.config.variables()
}

// A view says that a folder of the project is meant by a path in the container.
type view struct{ at, folder string }

// projectPath returns the path within the project that a clean path in the container means, if any.
func (d *decoder) projectPath(name string) (string, bool) {
	for _, v := range append(slices.Clip(d.views), view{d.project.Path, "."}) {
		if rest, ok := within(v.at, name); ok && v.at != "" {
			return path.Join(v.folder, rest), true
		}
	}
	return "", false
}

func (r *reader) workspaceMount(v jsonc.Value) projectMount {
	text := r.decode.text(v, "workspaceMount")
	if text == "" {
		return projectMount{}
	}
	m := parseMount(text)
	asked, ok := r.decode.placeProject("workspaceMount", m.source, m.target)
	if !ok {
		r.decode.ignore("workspaceMount", "its source is not the project; show another folder with --mount PATH")
	}
	return asked
}

// placeProject returns where the project's top folder goes if source is mounted at target. source may be that
// folder, one above it, or the folder that the file is for. For any other, the result is false.
func (d *decoder) placeProject(field, source, target string) (projectMount, bool) {
	source, target = path.Clean(source), path.Clean(target)
	if below, ok := within(source, d.project.Path); ok && path.IsAbs(source) {
		if below != "." {
			d.ignore(field, noSiblings)
		}
		return projectMount{field, path.Join(target, below)}, true
	}
	if source != d.variables["localWorkspaceFolder"] {
		return projectMount{}, false
	}
	folder, _ := within(d.project.Path, source)
	if top, ok := strings.CutSuffix(target, "/"+folder); ok && !isSystem(path.Join("/", top)) {
		return projectMount{field, top}, true
	}
	// A box gets the whole repository, which its git needs. Paths below target are translated.
	d.views = append(d.views, view{target, folder})
	d.ignore(field, "a box has the whole repository, so "+folder+" is at ${containerWorkspaceFolder} and not at "+target)
	return projectMount{}, true
}

func (r *reader) readWorkspace(root jsonc.Value, asked projectMount) {
	written := r.decode.text(root.Get("workspaceFolder"), "workspaceFolder")
	mount, folder := r.defaultMount(), path.Clean(written)
	holdsFolder := func() bool {
		return safefile.Within(folder, mount) && isPlainPath(folder) || safefile.Within(mount, folder)
	}
	if asked.target == "" && len(r.decode.views) == 0 && written != "" && !holdsFolder() && !isSystem(folder) {
		// Nothing else is at the workspaceFolder, so the file must mean the project.
		asked, _ = r.decode.placeProject("workspaceFolder", r.config.localFolder(), folder)
	}
	placed := asked.target != "" && r.canMount(asked.field, asked.target)
	if placed {
		mount = path.Clean(asked.target)
	}
	switch inProject, ok := r.decode.projectPath(folder); {
	case holdsFolder():
	case written == "" || asked.target != "" && !placed:
		folder = path.Join(mount, r.config.Folder())
	case !path.IsAbs(folder) || !isPlainPath(folder):
		r.decode.ignore("workspaceFolder", "it is not a plain absolute path, so commands run in the project")
		folder = path.Join(mount, r.config.Folder())
	case ok:
		folder = path.Join(mount, inProject)
	}
	r.decode.views = append(r.decode.views, view{mount, "."})
	r.setWorkspace(mount, folder)
}

// canMount reports whether the project may be mounted at target. If not, it records why.
func (r *reader) canMount(field, target string) bool {
	target = path.Clean(target)
	switch {
	case !path.IsAbs(target) || !isPlainPath(target):
		r.decode.ignore(field, "it is not a plain absolute path, so the project is at "+r.defaultMount())
	case target != r.files.Path && isSystem(target):
		r.decode.ignore(field, "the box needs "+target+" for itself, so the project is at "+r.defaultMount())
	default:
		return true
	}
	return false
}

func isPlainPath(name string) bool {
	return len(name) <= 1024 && !strings.ContainsFunc(name, unicode.IsControl)
}

var (
	// A project may be mounted below these, as in /usr/src/app, but not on them.
	systemFolders = strings.Fields("/ /home /opt /root /tmp /usr /usr/local /usr/local/share /usr/share /var /var/lib /var/tmp")
	// A project may not be mounted on or below these.
	systemTrees = strings.Fields(`/.box /bin /boot /dev /etc /lib /lib32 /lib64 /proc /run /sbin /sys /var/run
		/usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/sbin /usr/local/bin /usr/local/lib /usr/local/sbin`)
)

// isSystem reports whether a mount at target would hide files that a box needs, including the tools in
// a user's home.
func isSystem(target string) bool {
	return slices.Contains(systemFolders, target) || path.Dir(target) == "/home" ||
		slices.ContainsFunc(systemTrees, func(tree string) bool { return safefile.Within(target, tree) })
}
