package feature

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"path"
	"strings"
	"time"

	"box/image"
)

// Layers describes what to add to a base image: packages, then Features, then a change of owner.
type Layers struct {
	Base         string // an image's ID
	BaseUser     string // its user, which the new image keeps
	BaseMetadata string // its devcontainer.metadata label

	Packages []string
	Features []Feature // in install order

	ContainerUser string // defaults to BaseUser, then root
	RemoteUser    string // defaults to ContainerUser
	UID, GID      int
	Adopt         bool // give RemoteUser's home and tools to UID and GID

	// CA and Env are only for the build steps, and end up in neither the image's files nor its
	// configuration. But the classic builder has no mounts, so they are copied into one layer and
	// deleted in the next. Anyone who can export the image can read them.
	CA  []byte   // PEM certificates to trust
	Env []string // NAME=VALUE

	Label string // KEY=VALUE, set first so that the layers of a failed build have it too
}

// Key returns a hex digest of everything that determines the image.
func (l Layers) Key() string {
	sum := sha256.New()
	steps := l.steps()
	sum.Write(fmt.Appendf(nil, "%q %q\n", l.dockerfile(steps), l.Metadata()))
	for _, s := range steps {
		sum.Write(fmt.Appendf(nil, "%s %s %q\n", s.scripts.digest(), s.feature.Digest, s.feature.options))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Archive writes the build context as a tar file, with "Dockerfile" at its top.
// The same Layers give the same bytes, so the engine's layer cache holds.
func (l Layers) Archive(w io.Writer) error {
	if err := l.check(); err != nil {
		return err
	}
	settings, err := l.buildSettings()
	if err != nil {
		return err
	}
	archive, steps := tar.NewWriter(w), l.steps()
	if err := writeTrees(archive, ".", tree{"Dockerfile": textFile(l.dockerfile(steps))}); err != nil {
		return err
	}
	for i, s := range steps {
		if err := writeTrees(archive, stepFolder(i), tree{".": folderEntry}, s.scripts, settings); err != nil {
			return err
		}
		if s.feature.source.files == nil {
			continue
		}
		// The options file goes last, so that it replaces any file of that name in the Feature.
		options := tree{optionsFile: textFile(assignments(s.feature.options...))}
		if err := writeTrees(archive, stepFolder(i)+"/feature", tree{".": folderEntry}, s.feature.source.files, options); err != nil {
			return err
		}
	}
	return archive.Close()
}

// buildSettings are the files that step.sh looks for beside itself.
func (l Layers) buildSettings() (tree, error) {
	files := tree{}
	if len(l.CA) > 0 {
		files["ca.pem"] = textFile(string(l.CA) + "\n")
		files["cacerts"] = file{0o644, image.JavaTrustStore(l.CA)}
	}
	var env []variable
	for _, pair := range l.Env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || !variableSyntax().MatchString(name) {
			return nil, fmt.Errorf("the build's variable %q is not NAME=VALUE", name)
		}
		env = append(env, variable{name, value})
	}
	files["env.sh"] = textFile(assignments(env...))
	return files, nil
}

func textFile(text string) file { return file{0o644, []byte(text)} }

// writeTrees merges the trees and writes them under dir. If two have the same name, the later wins.
func writeTrees(archive *tar.Writer, dir string, trees ...tree) error {
	all := tree{}
	for _, t := range trees {
		maps.Copy(all, t)
	}
	for _, name := range all.names() {
		f := all[name]
		header := tar.Header{
			Typeflag: tar.TypeReg, Name: path.Join(dir, name), Mode: int64(f.mode.Perm()), Size: int64(len(f.data)),
			// Not 1970: zip files, and so Python's wheels, can't hold such a date.
			ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
		}
		if f.mode.IsDir() {
			header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return nil
}
