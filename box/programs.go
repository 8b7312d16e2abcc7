package box

import "box/box/internal/inside"

func init() { inside.LookPath = lookPathFor }

func lookPathFor(project, name string) (string, error) {
	h, err := newHost()
	if err != nil {
		return "", err
	}
	h.project = project
	return h.lookPath(name)
}
