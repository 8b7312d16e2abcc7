package userenv

import (
	"path/filepath"
	"slices"
)

// An Image lists the locales and time zone data that a box's image has. The box reports it, so it
// is untrusted.
type Image struct {
	// Glibc is false for musl, which takes any locale name and needs no files.
	Glibc bool
	// Folders and Archived are the locales stored as folders and in the locale-archive file.
	Folders, Archived []string
	// Format identifies the format of the image's locale files. It is empty if there are none.
	Format string
	// HasZone is true if the image has the time zone that the box was asked about.
	HasZone bool
}

// Inspect describes the system at root. It doesn't set the HasZone field; use [HasZone] for that.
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
