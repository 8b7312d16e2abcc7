//go:build linux

package userenv

import (
	"path/filepath"
	"slices"
)

// An Image is what a box has of its own. The box reports it, so it is untrusted.
type Image struct {
	// Glibc is false for musl, which takes any locale name and needs no files.
	Glibc bool
	// Folders and Archived are the locales in folders and in the archive.
	Folders, Archived []string
	// Format is that of the image's locale files. It is empty if there are none.
	Format string
	// HasZone is about the zone that the box was asked for.
	HasZone bool
}

// Inspect describes the system at root. The result's HasZone is left to [HasZone].
func Inspect(root string) (img Image) {
	img.Glibc = slices.ContainsFunc([]string{"lib64", "lib", "usr/lib", "lib/*-linux-gnu*"}, func(dir string) bool {
		found, _ := filepath.Glob(filepath.Join(root, dir, "libc.so.6"))
		return len(found) > 0
	})
	if !img.Glibc {
		return img
	}
	found, _ := filepath.Glob(filepath.Join(root, systemLocales, "*", categories[0]))
	for _, file := range found {
		dir := filepath.Dir(file)
		if name := filepath.Base(dir); isName(name) {
			img.Folders = append(img.Folders, name)
		}
		if img.Format == "" {
			img.Format = localeInFolder(dir).format()
		}
	}
	for name, locale := range localesInArchive(filepath.Join(root, systemLocales, archiveFile)) {
		img.Archived = append(img.Archived, name)
		if img.Format == "" {
			img.Format = locale.format()
		}
	}
	return img
}

// HasZone reports whether the system at root has the named time zone.
func HasZone(root, name string) bool {
	return isZoneName(name) && exists(filepath.Join(root, systemZones, name))
}
