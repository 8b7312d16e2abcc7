package userenv

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	systemZones = "/usr/share/zoneinfo"
	maxZoneSize = 1 << 20
	// unnamedZone is the file name for the copy of a time zone whose name is unknown.
	unnamedZone = "localtime"
)

// Zone returns the user's time zone as a value for TZ, or "" if the host has none. mount is where
// the box sees its Dir. The value is the zone's name whenever that is known, because Node and Java
// have their own data and understand only names.
func (h Host) Zone(mount string) string {
	file := h.zoneFile()
	if file == "" {
		return strings.TrimPrefix(h.Getenv("TZ"), ":")
	}
	switch name := h.zoneName(file); {
	case name == "Etc/UTC":
		return "UTC" // "UTC" needs no zone file
	case name != "":
		return name
	case h.readZone(file) != nil:
		return ":" + mount + "/" + ZoneFolder + "/" + unnamedZone
	}
	return ""
}

// zoneFile returns the path of the host's zone file, or "" if TZ is a name or a rule.
func (h Host) zoneFile() string {
	if tz := cmp.Or(strings.TrimPrefix(h.Getenv("TZ"), ":"), "/etc/localtime"); filepath.IsAbs(tz) {
		return filepath.Join(h.Root, tz)
	}
	return ""
}

func (h Host) zoneName(file string) string {
	link, _ := os.Readlink(file)
	if name := cmp.Or(nameInPath(file), nameInPath(link)); name != "" {
		return name
	}
	resolved, _ := filepath.EvalSymlinks(file)
	if name := nameInPath(resolved); name != "" {
		return name
	}
	// Some systems copy the zone file, and record its name in /etc/timezone, which may be out of
	// date.
	name := string(bytes.TrimSpace(h.read(filepath.Join(h.Root, "etc/timezone"), 256)))
	if zone := h.findZone(name); zone != nil && bytes.Equal(zone, h.readZone(file)) {
		return name
	}
	return ""
}

func nameInPath(path string) string {
	_, name, _ := strings.Cut(path, "/zoneinfo/")
	if name = strings.TrimPrefix(name, "posix/"); isZoneName(name) {
		return name
	}
	return ""
}

func isZoneName(name string) bool {
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return !isName(part) })
}

func (h Host) provideZone(b Box, tz string) []string {
	dir, mount := filepath.Join(b.Dir, ZoneFolder), b.Mount+"/"+ZoneFolder
	if tz == ":"+mount+"/"+unnamedZone {
		if zone := h.readZone(h.zoneFile()); zone != nil {
			write(filepath.Join(dir, unnamedZone), zone)
		}
		return nil
	}
	if b.Image.HasZone || tz == "UTC" || !isZoneName(tz) {
		return nil
	}
	if target := filepath.Join(dir, tz); !exists(target) {
		if zone := h.findZone(tz); zone == nil || !write(target, zone) {
			return nil
		}
	}
	return []string{"TZDIR=" + mount} // glibc searches only one folder
}

func (h Host) findZone(name string) []byte {
	for _, dir := range []string{h.Getenv("TZDIR"), systemZones, "/etc/zoneinfo"} {
		if !filepath.IsAbs(dir) || !isZoneName(name) {
			continue
		}
		if zone := h.readZone(filepath.Join(h.Root, dir, name)); zone != nil {
			return zone
		}
	}
	return nil
}

func (h Host) readZone(path string) []byte {
	if zone := h.read(path, maxZoneSize); bytes.HasPrefix(zone, []byte("TZif")) {
		return zone
	}
	return nil
}
