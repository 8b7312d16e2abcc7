package userenv

import (
	"fmt"
	"path/filepath"
	"strings"
)

const (
	systemTerminfo = "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo:/usr/local/share/terminfo"
	maxEntrySize   = 32768
)

// provideTerminfo makes two copies of the terminal's entry. The host's own entry is searched before
// the image's. The fallback, in the legacy format, is searched last. It serves an ncurses that is
// too old to read the first copy, and a terminal that neither system knows.
func (h Host) provideTerminfo(b Box, getenv func(string) string) []string {
	term := getenv("TERM")
	if !isName(term) {
		return nil
	}
	file := filepath.Join(term[:1], term)
	if fallback := filepath.Join(b.Dir, fallbackFolder, file); !exists(fallback) {
		entry := h.findEntry(term)
		if entry != nil {
			write(filepath.Join(b.Dir, terminfoFolder, file), entry)
		} else if entry = h.findSimilarEntry(term); entry == nil {
			return nil
		}
		write(fallback, legacyEntry(entry))
	}
	return []string{"TERMINFO_DIRS=" + searchPath(b.Mount+"/"+terminfoFolder, getenv("TERMINFO_DIRS"), systemTerminfo, b.Mount+"/"+fallbackFolder)}
}

// findEntry returns the host's terminfo entry for term, searching in the same order as ncurses.
func (h Host) findEntry(term string) []byte {
	dirs := searchPath(h.Getenv("TERMINFO"), h.Getenv("HOME")+"/.terminfo", h.Getenv("TERMINFO_DIRS"), systemTerminfo)
	for _, dir := range filepath.SplitList(dirs) {
		if !filepath.IsAbs(dir) {
			continue
		}
		// Some builds, such as conda's, name the folder by the letter's hex code.
		for _, letter := range []string{term[:1], fmt.Sprintf("%02x", term[0])} {
			if entry := h.read(filepath.Join(h.Root, dir, letter, term), maxEntrySize); legacyEntry(entry) != nil {
				return entry
			}
		}
	}
	return nil
}

// findSimilarEntry returns the usual entry of the terminal's family, or else xterm's. Most
// terminals that a system doesn't know imitate xterm.
func (h Host) findSimilarEntry(term string) []byte {
	family, _, _ := strings.Cut(strings.ReplaceAll(term, ".", "-"), "-")
	for _, name := range []string{family + "-256color", family, "xterm-256color", "xterm", "vt100"} {
		if !isName(name) {
			continue
		}
		if entry := h.findEntry(name); entry != nil {
			return entry
		}
	}
	return nil
}
