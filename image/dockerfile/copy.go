package dockerfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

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
	// Older builders need a trailing slash to treat the destination as a folder.
	if t.dest == "" || path.Base(t.dest) == "." {
		t.dest = path.Clean(t.dest) + "/"
	} else if last > 1 && !strings.HasSuffix(t.dest, "/") {
		t.dest += "/"
	}
	var paths []string
	docs := in.heredocs
	for _, word := range in.words[:last] {
		var made *extraFile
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
	next := step{text: s.copyPrefix(t.keyword, t), dest: t.dest}
	for _, name := range paths {
		in, err := s.addInput(name, t.chmod)
		if err != nil {
			return err
		}
		next.inputs = append(next.inputs, in)
	}
	return s.emit(next)
}

func (s *stage) copyFrom(t transfer, paths []string) error {
	for i, name := range paths {
		paths[i] = path.Join("/", name)
	}
	return s.emit(step{text: s.copyPrefix("COPY", t) + " " + jsonList(quoteAll(append(paths, t.dest)))})
}

// addInput records that the build reads a path or pattern from the context.
func (s *stage) addInput(name string, mode chmod) (input, error) {
	in := input{at: s.at, pattern: path.Clean(strings.TrimLeft(name, "/")), chmod: mode}
	if !fs.ValidPath(in.pattern) {
		return in, refuse("move it into the build's context, or widen the context", "%.200q is outside the build's context", name)
	}
	s.eval.plan.inputs = append(s.eval.plan.inputs, in)
	return in, nil
}
