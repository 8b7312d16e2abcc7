//go:build linux

package box

import (
	"context"
	"io"
	"os"

	"github.com/pkg/sftp"

	"box/box/internal/inside"
)

func init() { inside.RemoteOf, inside.ProjectOf = remoteOf, projectOf }

func projectOf(name string) (string, error) {
	s, err := findState(name)
	if err != nil {
		return "", err
	}
	rec, err := s.load()
	if err != nil {
		return "", err
	}
	return rec.Project, s.checkProjectExists(rec)
}

func remoteOf(open inside.OpenBox) (inside.Remote, error) {
	b := open.(*Box)
	self, err := findSelf()
	return inside.Remote{
		SFTP: self.as(roleSFTP, "").Entrypoint,
		Dial: b.dialServer,
		Wait: b.guest.Wait,
		Collect: func(ctx context.Context, notice func(string)) {
			// Close tries again, and says what is wrong.
			_ = withBox(ctx, b.Name(), Reporter{Notice: notice}, func(state, *record) error { return nil })
		},
	}, err
}

// serveFiles runs in the box as any command does, so it reaches only what they reach.
func serveFiles() error {
	// Clients drop a leading ~/, so they can mean the home only if paths start there.
	if err := os.Chdir(os.Getenv("HOME")); err != nil {
		return err
	}
	server, err := sftp.NewServer(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout})
	if err != nil {
		return err
	}
	return server.Serve()
}
