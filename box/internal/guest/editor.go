//go:build linux

package guest

import (
	"path/filepath"
	"slices"
	"strings"
)

// offeredPrefix starts the name under which the host offers the user's value of an editor variable.
const offeredPrefix = "BOX_OFFERED_"

var editorVariables = []string{"VISUAL", "EDITOR"}

// desktopEditors can't open a window from a box, although the host's tools or an image's stub may have their names.
var desktopEditors = []string{
	"code", "code-insiders", "codium", "cursor", "windsurf", "zed", "zeditor", "subl", "idea",
	"gedit", "gnome-text-editor", "kate", "kwrite", "mousepad", "xed", "gvim", "emacsclient",
}

// OfferEditors returns the variables that offer the user's editors to a command. Only the guest knows which of them the box has.
func OfferEditors(getenv func(string) string) (env []string) {
	for _, name := range editorVariables {
		if value := getenv(name); value != "" {
			env = append(env, offeredPrefix+name+"="+value)
		}
	}
	return env
}

// adoptEditors sets the editor variables that the host offered, unless the command has one already.
// It leaves out an editor that the box lacks, so that git and others use their default.
func (c *command) adoptEditors() {
	chosen := slices.ContainsFunc(editorVariables, c.env.Has)
	for _, name := range editorVariables {
		if editor := c.findEditor(c.take(offeredPrefix + name)); editor != "" && !chosen {
			c.env.Set(editor, name)
		}
	}
}

// findEditor returns the nearest thing to the user's command line that works in the box, or "".
func (c command) findEditor(line string) string {
	line = strings.TrimSpace(line)
	program, _, _ := strings.Cut(line, " ")
	switch name := filepath.Base(program); {
	case line == "" || slices.Contains(desktopEditors, name):
	case c.lookPath(program) != "":
		return line
	case c.lookPath(name) != "":
		return name + line[len(program):]
	case (name == "vim" || name == "nvim") && c.lookPath("vi") != "":
		return "vi"
	}
	return ""
}
