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

// workspaceMount reads a value in the syntax of the engines' --mount flag.
func (r *reader) workspaceMount(v jsonc.Value) projectMount {
	text := r.decode.text(v, "workspaceMount")
	if text == "" {
		return projectMount{}
	}
	var source, target string
	for option := range strings.SplitSeq(text, ",") {
		switch key, value, _ := strings.Cut(strings.Trim(option, `" `), "="); strings.ToLower(key) {
		case "source", "src":
			source = strings.Trim(value, `"`)
		case "target", "destination", "dst":
			target = strings.Trim(value, `"`)
		}
	}
	if source == "" || path.Clean(source) != r.files.Path {
		r.decode.ignore("workspaceMount", "its source is not the project; show another folder with --mount PATH")
		return projectMount{}
	}
	return projectMount{"workspaceMount", target}
}

func (r *reader) readWorkspace(root jsonc.Value, asked projectMount) {
	mount := r.defaultMount()
	placed := asked.target != "" && r.canMount(asked.field, asked.target)
	if placed {
		mount = path.Clean(asked.target)
	}
	written := r.decode.text(root.Get("workspaceFolder"), "workspaceFolder")
	folder := path.Clean(written)
	switch {
	case written == "":
		folder = mount
	case safefile.Within(folder, mount) && isPlainPath(folder), safefile.Within(mount, folder) && folder != "/":
	case placed:
		r.decode.ignore("workspaceFolder", "it is outside the project, which is at "+mount)
		folder = mount
	case r.canMount("workspaceFolder", folder):
		mount = folder
	default:
		folder = mount
	}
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
