package dockerfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A transfer is a COPY or ADD with its flags vetted.
type transfer struct {
	keyword, from, chown, checksum, dest string
	chmod                                chmod
}

var owner = regexp.MustCompile(`^([\w.@-]*(:[\w.@-]*)?)$`)

func (s *stage) readFlags(in instruction) (t transfer, err error) {
	t.keyword = in.keyword
	for _, f := range in.flags {
		var mode string
		switch {
		case f.name == "link": // it changes only how layers are cached
		case f.name == "from" && t.keyword == "COPY":
			t.from, err = s.origin(f.value)
		case f.name == "chown":
			if t.chown, err = s.scope.expand(f.value); err == nil && !owner.MatchString(t.chown) {
				err = fmt.Errorf("invalid --chown=%.80q: want USER or USER:GROUP", t.chown)
			}
		case f.name == "chmod":
			if mode, err = s.scope.expand(f.value); err == nil {
				t.chmod, err = parseChmod(mode)
			}
		case f.name == "checksum" && t.keyword == "ADD":
			t.checksum, err = s.scope.expand(f.value)
		case f.name == "keep-git-dir" && t.keyword == "ADD": // its source is refused
		default:
			err = f.unsupported(t.keyword)
		}
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

// step starts the line that puts something at the transfer's destination.
func (t transfer) step(keyword string) step {
	if t.chown != "" {
		keyword += " --chown=" + t.chown
	}
	return step{text: keyword, dest: t.dest}
}

func (s *stage) copy(in instruction) error {
	t, err := s.readFlags(in)
	if err != nil {
		return err
	}
	if len(in.words) < 2 {
		return fmt.Errorf("%s needs a source and a destination", in.keyword)
	}
	last := len(in.words) - 1
	if t.dest, err = s.scope.expand(in.words[last]); err != nil {
		return err
	}
	// Older builders want the slash that says "a folder".
	if t.dest == "" || path.Base(t.dest) == "." {
		t.dest = path.Clean(t.dest) + "/"
	} else if last > 1 && !strings.HasSuffix(t.dest, "/") {
		t.dest += "/"
	}
	var paths []string
	docs := in.heredocs
	for _, word := range in.words[:last] {
		var made *extra
		if len(docs) > 0 && isHeredoc(word) {
			made, err = s.inline(docs[0].Name, heredocText(docs[0]), docs[0].Expand)
			docs = docs[1:]
		} else if word, err = s.scope.expand(word); err == nil {
			made, err = t.download(word)
		}
		if err != nil {
			return err
		}
		if made == nil {
			paths = append(paths, word)
			continue
		}
		if err := errors.Join(s.copyPaths(t, paths), s.copyExtra(t, *made)); err != nil {
			return err
		}
		paths = nil
	}
	return s.copyPaths(t, paths)
}

func (s *stage) copyPaths(t transfer, paths []string) error {
	switch {
	case len(paths) == 0:
		return nil
	case t.checksum != "":
		return errors.New("--checksum is only for a URL")
	case slices.Contains(paths, ""):
		return refuse("give its variables a value", "%s has an empty source", t.keyword)
	case t.from != "":
		return s.copyFrom(t, paths)
	}
	next := t.step(t.keyword)
	for _, name := range paths {
		in, err := s.use(name, t.chmod)
		if err != nil {
			return err
		}
		next.inputs = append(next.inputs, in)
	}
	return s.emit(next)
}

func (s *stage) copyFrom(t transfer, paths []string) error {
	text := t.step("COPY --from=" + t.from).text
	if t.chmod != "" {
		text += " --chmod=" + string(t.chmod)
		if _, ok := t.chmod.octal(); ok {
			s.need("COPY with both --from and --chmod", DockerClassic)
		} else {
			s.need("COPY with both --from and a symbolic --chmod", DockerClassic, Podman4, Podman5)
		}
	}
	for i, name := range paths {
		paths[i] = path.Join("/", name)
	}
	return s.emit(step{text: text + " " + jsonList(quoteAll(append(paths, t.dest)))})
}

// use notes that the build reads a path or pattern from the context.
func (s *stage) use(name string, mode chmod) (input, error) {
	in := input{at: s.at, pattern: path.Clean(strings.TrimLeft(name, "/")), chmod: mode}
	if !fs.ValidPath(in.pattern) {
		return in, refuse("move it into the build's context, or widen the context", "%.200q is outside the build's context", name)
	}
	s.plan.inputs = append(s.plan.inputs, in)
	return in, nil
}
