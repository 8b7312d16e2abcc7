// Package devcontainer turns a project's devcontainer.json into a typed value
// and a list of what was left out.
//
// The file is untrusted. This package runs no program, reads no host variable and opens no file outside
// the project. It drops every field that would give a box more access. Image and Feature references are
// passed on as written, and the caller decides whether to fetch them. Where the specification and the
// reference CLI ("the CLI") differ, the package follows the CLI.
//
// It is a part of box, not of its promised API, and may change in any version.
package devcontainer

import (
	"cmp"
	"io/fs"

	"box/devcontainer/jsonc"
)

// A Project is the folder that a configuration belongs to.
type Project struct {
	Files fs.FS  // the top folder; it implements fs.ReadLinkFS if it can hold symlinks
	Path  string // its absolute path on the host
	ID    string // the value of ${devcontainerId}
	User  *User  // may be nil
}

// User is what the user adds to a project's files.
type User struct {
	// Env holds the NAME=VALUE pairs that the user passes. They are all that ${localEnv:NAME} can read.
	Env []string
	// Hides, if set, reports whether a box must not see a file. No variables are read from such a file.
	Hides func(name string) bool
	// Mounted, if set, returns a file that the user shows to a worktree box, which would otherwise lack it.
	Mounted func(name string) (data []byte, ok bool)
}

func (p Project) user() User { return *cmp.Or(p.User, &User{}) }

// A Config is what box takes from one devcontainer.json.
type Config struct {
	File         string // a slash path within the project
	Image        string // empty if Build is set, or if the file names neither
	Build        *Build
	Compose      Compose
	Features     []Feature // in file order
	InstallOrder []string  // overrideFeatureInstallOrder
	Lock         []Locked  // from the lockfile beside File
	Workspace    Workspace
	Box          []jsonc.Value // customizations.hi, then customizations.box
	Settings     []Option      // the settings of box's that other fields ask for, by key and as their flags take them
	Ports        []Port

	Ignored     []Omitted // fields that would reach the host or give more access, or are misspelt
	Unsupported []Omitted // fields that box doesn't implement

	project      Project // Files is nil
	service, own entry   // settings from the Compose service and from the file itself
}

// A Build says how to build the project's image.
type Build struct {
	Dockerfile, Context string   // clean slash paths within the project, free of symlinks
	Args                []string // NAME=VALUE, sorted
	Target              string
}

// A Feature is a reference to a Dev Container Feature, with its options.
type Feature struct {
	Ref     string // as written, except that a legacy short name is expanded
	Options []Option
}

// An Option is one setting, such as a Feature's.
type Option struct{ Name, Value string }

// Locked pins the Feature Ref to one digest.
type Locked struct{ Ref, Version, Resolved, Integrity string }

// Workspace says where the configuration expects the project to be.
type Workspace struct {
	Mount  string // the second path at which the project's top folder appears
	Folder string // where lifecycle commands run: usually Mount, or a folder below it
}

// Omitted is a field that has no effect in a box. Reason is one line. If a flag of box's does the same
// thing safely, Reason names it.
type Omitted struct{ Field, Reason string }
