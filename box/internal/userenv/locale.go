package userenv

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

const (
	systemLocales = "/usr/lib/locale"
	archiveFile   = "locale-archive"
	plainUTF8     = "C.UTF-8"
	// maxArchived limits how many locales are copied to replace an image's archive.
	maxArchived = 8
)

// LocaleVariables are the environment variables that name a locale.
var LocaleVariables = []string{
	"LANG", "LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION", "LC_MEASUREMENT",
	"LC_MESSAGES", "LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER", "LC_TELEPHONE", "LC_TIME",
}

// provideLocales makes sure that glibc can load the locale that each variable names, by copying the
// locale or choosing a substitute. One unloadable locale makes glibc drop all the others, and UTF-8
// with them.
func (h Host) provideLocales(b Box, getenv func(string) string) (changes []string) {
	var copied bool
	available := func(name string) bool {
		name = normalize(name)
		if !b.Image.Glibc || name == "C" || name == "POSIX" || b.Image.has(name) {
			return true
		}
		// With LOCPATH set, glibc ignores the archive. So its locales need copies too.
		ok := len(b.Image.Archived) <= maxArchived && !slices.ContainsFunc(slices.Concat(b.Image.Archived, []string{name}), func(name string) bool {
			return !h.copyLocale(b, name)
		})
		copied = copied || ok
		return ok
	}
	chosen := map[string]string{}
	for _, variable := range LocaleVariables {
		name := getenv(variable)
		if name == "" && variable != "LANG" {
			continue
		}
		if chosen[name] == "" {
			candidates := b.Image.candidates(name)
			chosen[name] = candidates[slices.IndexFunc(candidates, available)]
		}
		if chosen[name] != name {
			changes = append(changes, variable+"="+chosen[name])
		}
	}
	if copied {
		changes = append(changes, "LOCPATH="+searchPath(getenv("LOCPATH"), b.Mount+"/"+localeFolder))
	}
	return changes
}

func (img Image) has(normalized string) bool {
	return slices.ContainsFunc(slices.Concat(img.Folders, img.Archived), func(name string) bool { return normalize(name) == normalized })
}

// candidates lists a locale and its substitutes, best first. The last one, C, always exists.
func (img Image) candidates(name string) (names []string) {
	own := slices.DeleteFunc(slices.Concat(img.Folders, img.Archived), func(name string) bool {
		return !isName(name) || !strings.HasSuffix(normalize(name), ".utf8")
	})
	slices.Sort(own)
	if name != "" {
		names = append(names, name)
	}
	// The same country comes first, and then the language's usual one.
	place, _, _ := strings.Cut(name, ".")
	language, _, _ := strings.Cut(place, "_")
	for _, prefix := range []string{place + ".", language + "_US.", language + "_" + strings.ToUpper(language) + ".", language + "_"} {
		if i := slices.IndexFunc(own, func(name string) bool { return strings.HasPrefix(name, prefix) }); i >= 0 {
			names = append(names, own[i])
		}
	}
	return append(names, plainUTF8, "en_US.UTF-8", "C")
}

// normalize spells a locale's character set as glibc stores it: de_DE.UTF-8 is de_DE.utf8.
func normalize(name string) string {
	name, modifier, modified := strings.Cut(name, "@")
	if place, charset, ok := strings.Cut(name, "."); ok {
		name = place + "." + strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(charset))
	}
	if modified {
		name += "@" + modifier
	}
	return name
}

// copyLocale copies a host locale into the box, and reports whether the box now has a copy that its
// glibc can read.
func (h Host) copyLocale(b Box, name string) bool {
	if !isName(name) {
		return false
	}
	fits := func(l locale) bool {
		format := l.format()
		return format != "" && format == cmp.Or(b.Image.Format, format)
	}
	dir := filepath.Join(b.Dir, localeFolder, name)
	if fits(localeInFolder(dir)) {
		return true
	}
	source := h.findLocale(name)
	if source == nil || !fits(source) {
		return false
	}
	for i, file := range categories {
		if file != "" && !write(filepath.Join(dir, file), source(i, maxCategorySize)) {
			return false
		}
	}
	return true
}

// findLocale returns the host's locale with a normalized name, or nil. Nix sets LOCALE_ARCHIVE.
func (h Host) findLocale(name string) locale {
	for _, dir := range filepath.SplitList(searchPath(h.Getenv("LOCPATH"), systemLocales)) {
		for _, spelling := range []string{name, strings.Replace(name, ".utf8", ".UTF-8", 1)} {
			folder := filepath.Join(h.Root, dir, spelling)
			if filepath.IsAbs(dir) && exists(folder) && h.Trusts(folder) {
				return localeInFolder(folder)
			}
		}
	}
	for _, file := range []string{h.Getenv("LOCALE_ARCHIVE"), systemLocales + "/" + archiveFile} {
		archive := filepath.Join(h.Root, file)
		if !filepath.IsAbs(file) || !exists(archive) || !h.Trusts(archive) {
			continue
		}
		for archived, locale := range localesInArchive(archive) {
			if archived == name {
				return locale
			}
		}
	}
	return nil
}
