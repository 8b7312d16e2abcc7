package dockerfile

import (
	"fmt"
	"io/fs"
)

// A transfer is a COPY or ADD whose flags have been checked.
type transfer struct {
	keyword, from, chown, checksum, dest string
	chmod                                chmod
}

var owner = lazyRegexp(`^([\w.@-]*(:[\w.@-]*)?)$`)

func (s *stage) readFlags(in instruction) (t transfer, err error) {
	t.keyword = in.keyword
	for _, f := range in.flags {
		var mode string
		switch {
		case f.name == "link": // it changes only how layers are cached
		case f.name == "from" && t.keyword == "COPY":
			t.from, err = s.eval.resolveFrom(f.value)
		case f.name == "chown":
			if t.chown, err = s.scope.expand(f.value); err == nil && !owner().MatchString(t.chown) {
				err = fmt.Errorf("invalid --chown=%.80q: want USER or USER:GROUP", t.chown)
			}
		case f.name == "chmod":
			if mode, err = s.scope.expand(f.value); err == nil {
				t.chmod, err = parseChmod(mode)
			}
		case f.name == "checksum" && t.keyword == "ADD":
			t.checksum, err = s.scope.expand(f.value)
		case f.name == "keep-git-dir" && t.keyword == "ADD": // a git source is refused later
		default:
			err = f.unsupported(t.keyword)
		}
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

// copyPrefix returns the keyword and flags of a transfer's line, without its paths.
func (s *stage) copyPrefix(keyword string, t transfer) string {
	if t.from != "" {
		keyword += " --from=" + t.from
	}
	if t.chown != "" {
		keyword += " --chown=" + t.chown
	}
	switch bits, octal := t.chmod.octal(); {
	case t.from != "" && octal:
		s.need("COPY with both --from and --chmod", DockerClassic)
	case t.from != "" && t.chmod != "":
		s.need("COPY with both --from and a symbolic --chmod", DockerClassic, Podman4, Podman5)
	case bits > fs.ModePerm: // builders drop these bits from a context's files
		s.need("--chmod with a setuid, setgid or sticky bit", DockerClassic)
	default:
		return keyword // the archive has the modes already
	}
	return keyword + " --chmod=" + string(t.chmod)
}
