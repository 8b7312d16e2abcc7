package dockerfile

import (
	"path"
	"slices"
	"strings"
)

var portList = lazyRegexp(`^(?i)( \d+(-\d+)?(/(tcp|udp|sctp))?)+$`)

// configure carries out a USER, WORKDIR, STOPSIGNAL, VOLUME or EXPOSE.
func (s *stage) configure(in instruction) error {
	values, err := s.scope.expandAll(in.words)
	if err != nil {
		return err
	}
	if len(values) == 0 || slices.Contains(values, "") {
		return refuse("give its variables a value", "%s has an empty argument", in.keyword)
	}
	switch in.keyword {
	case "VOLUME":
		s.volumes = append(s.volumes, values...)
		return nil
	case "EXPOSE":
		ports := " " + strings.Join(strings.Fields(strings.Join(values, " ")), " ")
		if !portList().MatchString(ports) {
			return nil // EXPOSE has no effect on a box, so skip a form that box can't parse
		}
		return s.emit(step{text: "EXPOSE" + ports})
	case "WORKDIR":
		if dir := s.absolute(values[0]); path.IsAbs(dir) {
			s.workdir = dir
		}
	}
	return s.emit(step{text: in.keyword + " " + quote(values[0])})
}

// absolute resolves name against the working directory, where that is known.
func (s *stage) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.workdir, name)
}
