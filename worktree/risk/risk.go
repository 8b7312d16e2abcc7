// Package risk says why a changed file deserves a look before anything on the
// host uses the project again.
//
// It knows the files that common tools run or obey without being asked. It is
// an aid to review, not a scanner: any source file runs once somebody builds it.
// Reasons can quote text from the project, so escape them for a terminal.
package risk

import (
	"io/fs"
	"path"
	"strings"
	"unicode"
)

// Reasons for nested and bare repositories. Recognising those takes a caller that lists folders.
const (
	NestedRepository = "a nested repository: git inside it obeys its config and hooks"
	BareRepository   = "a bare repository: git inside it obeys its config and hooks"
)

// File is a file that was added or changed.
type File struct {
	Path          string      // from the project's top, with slashes
	Mode, OldMode fs.FileMode // OldMode is zero for a new file
	Target        string      // of a symlink
	Old, New      []byte      // contents, where known
}

// Reason says why f could run code on the host, or returns "".
func Reason(f File) string {
	named := ByName(f.Path)
	if f.Mode&fs.ModeSymlink != 0 {
		if why := link(f.Path, f.Target); why != "" {
			return why
		}
		return named
	}
	switch {
	case !f.Mode.IsRegular():
		return "not a regular file: a program that opens it can hang"
	case fold(path.Base(f.Path)) == "package.json":
		return scripts("npm", f.Old, f.New, named)
	case fold(path.Base(f.Path)) == "composer.json":
		return scripts("Composer", f.Old, f.New, named)
	case named != "":
		return named
	case f.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 && f.Mode&0o111 != 0:
		return "an executable that runs with its owner's rights"
	case f.Mode&0o111 == 0:
		return ""
	case f.OldMode.IsRegular() && f.OldMode&0o111 != 0:
		return "an executable that changed"
	}
	return "a new executable"
}

// IsGitDir reports whether some file system takes name for ".git".
func IsGitDir(name string) bool {
	return name != "" && (name[0] == '.' || name[0] >= 0x80) && fold(name) == ".git"
}

// IsBare reports whether git takes a folder with these entries for a repository.
func IsBare(names []string) bool {
	var head, objects, refs, common bool
	for _, name := range names {
		head = head || strings.EqualFold(name, "HEAD")
		objects = objects || strings.EqualFold(name, "objects")
		refs = refs || strings.EqualFold(name, "refs")
		common = common || strings.EqualFold(name, "commondir")
	}
	return head && (common || objects && refs)
}

func link(name, target string) string {
	leaves := "a symlink that leaves the project, to " + clip(target, 100)
	if path.IsAbs(target) {
		return leaves
	}
	depth, descended := strings.Count(name, "/"), false
	for part := range strings.SplitSeq(target, "/") {
		switch {
		case part == "" || part == ".":
		case IsGitDir(part):
			return "a symlink into a git directory, to " + clip(target, 100)
		case part != "..":
			descended = true
			depth++
		case depth == 0:
			return leaves
		case descended: // ".." after a folder name: that folder may itself be a symlink
			return "a symlink that can leave the project, to " + clip(target, 100)
		default:
			depth--
		}
	}
	return ""
}

// fold normalises a name the way a case-insensitive file system does. The long s
// becomes an s, a ligature becomes its letters, and the invisible characters that HFS+
// ignores are dropped.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= 0x80 }) {
		return strings.ToLower(name)
	}
	var b strings.Builder
	for _, r := range name {
		switch {
		case r >= 0x200c && r <= 0x200f, r >= 0x202a && r <= 0x202e, r >= 0x206a && r <= 0x206f, r == 0xfeff:
		case r == 'ß' || r == 'ẞ':
			b.WriteString("ss")
		case r >= 0xfb00 && r <= 0xfb06:
			b.WriteString([...]string{"ff", "fi", "fl", "ffi", "ffl", "st", "st"}[r-0xfb00])
		default:
			b.WriteRune(unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return b.String()
}

func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "") + "..."
}
