//go:build linux

package sudo

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"box/box/internal/environ"
	"box/box/internal/lists"
)

// An account is a user in the box. os/user would not tell the shell, and may need the image's libc.
type account struct {
	name, home, shell string
	ids               syscall.Credential
}

// A table is /etc/passwd or /etc/group. In both, a row has the name first and the ID third.
type table [][]string

func readTable(etc fs.FS, name string, columns int) (t table) {
	text, _ := fs.ReadFile(etc, name) // without the file, every name is unknown
	for line := range strings.Lines(string(text)) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) == columns {
			t = append(t, row)
		}
	}
	return t
}

// find looks up a name, or an ID that is written as #ID. An ID needs no row.
func (t table) find(key string) (id uint32, row []string, ok bool) {
	column := 0
	if number, isID := strings.CutPrefix(key, "#"); isID {
		key, column = number, 2
	}
	if i := slices.IndexFunc(t, func(row []string) bool { return row[column] == key }); i >= 0 {
		key, row = t[i][2], t[i]
	} else if column == 0 {
		return 0, nil, false
	}
	id, ok = parseID(key)
	return id, row, ok
}

func parseID(text string) (uint32, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return uint32(id), err == nil
}

// findAccount looks up a user. If group is not empty, it replaces the user's own.
func findAccount(etc fs.FS, user, group string) (account, error) {
	uid, row, ok := readTable(etc, "passwd", 7).find(user)
	if !ok {
		return account{}, fmt.Errorf("unknown user %s", user)
	}
	a := account{name: user, home: "/", shell: "/bin/sh", ids: syscall.Credential{Uid: uid, Gid: uid}}
	if row != nil {
		a.name, a.home, a.shell = row[0], cmp.Or(row[5], a.home), cmp.Or(row[6], a.shell)
		if gid, ok := parseID(row[3]); ok {
			a.ids.Gid = gid
		}
	}
	groups := readTable(etc, "group", 4)
	a.ids.Groups = []uint32{a.ids.Gid}
	for _, row := range groups {
		if gid, ok := parseID(row[2]); ok && slices.Contains(strings.Split(row[3], ","), a.name) {
			a.ids.Groups = append(a.ids.Groups, gid)
		}
	}
	if group != "" {
		if a.ids.Gid, _, ok = groups.find(group); !ok {
			return account{}, fmt.Errorf("unknown group %s", group)
		}
	}
	return a, nil
}

// systemPath has the folders that package managers expect in root's PATH.
var systemPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// environment returns the command's variables. It keeps the caller's, since they name the box's
// proxy, certificates and mirrors.
func (o options) environment(given []string, caller, target account) environ.List {
	// The git settings of the box are read-only, and a package such as git-lfs writes to the system's.
	env := environ.List(slices.DeleteFunc(slices.Clone(given), func(pair string) bool {
		return target.ids.Uid != caller.ids.Uid && strings.HasPrefix(pair, "GIT_CONFIG_SYSTEM=")
	}))
	env.Set(strings.Join(lists.Join(filepath.SplitList(env.Get("PATH")), systemPath), ":"), "PATH")
	env.Set(target.name, "USER", "LOGNAME")
	if !o.keepHome {
		env.Set(target.home, "HOME")
	}
	if !o.shell || env.Get("SHELL") == "" {
		env.Set(target.shell, "SHELL")
	}
	env.Set(caller.name, "SUDO_USER")
	env.Set(fmt.Sprint(caller.ids.Uid), "SUDO_UID")
	env.Set(fmt.Sprint(caller.ids.Gid), "SUDO_GID")
	// The kernel limits the length of each variable.
	const maxCommand = 4096
	command := cmp.Or(strings.Join(o.command, " "), env.Get("SHELL"))
	env.Set(command[:min(len(command), maxCommand)], "SUDO_COMMAND")
	env.Add(o.variables...)
	return env
}
