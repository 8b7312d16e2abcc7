package feature

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"path"
	"slices"

	"box/devcontainer"
	"box/image/internal/inode"
)

// A Request is what a project asks for.
type Request struct {
	Project   fs.FS  // its top folder; it implements fs.ReadLinkFS if it can hold symlinks
	Dir       string // the slash path, in Project, of the folder that holds the configuration
	Features  []devcontainer.Feature
	Order     []string // overrideFeatureInstallOrder
	Lock      []devcontainer.Locked
	Bundles   []string
	BundleDir string // the user's own bundles; it need not exist
}

func (r Request) folder(at ref) (folder, error) {
	if at.kind == bundle {
		return findBundle(r.BundleDir, at.name)
	}
	if r.Project == nil {
		return folder{}, fs.ErrNotExist
	}
	return folder{r.Project, "the project", path.Join(r.Dir, at.name)}, nil
}

// read loads a local Feature or a bundle.
func (r Request) read(at ref) (source, error) {
	f, err := r.folder(at)
	if err != nil {
		return source{}, err
	}
	files, err := f.read()
	if err != nil {
		return source{}, err
	}
	return newSource(at.kind, files, files.digest())
}

// Stamp returns a digest that changes when the request changes, or any file of a bundle or a local
// Feature does. It uses no network. Where files have change times, it opens only the definition files.
// If the stamp is unchanged, there is no need to call Resolve again. A changed stamp may still lead to
// the same Key.
func (r Request) Stamp() (string, error) {
	sum := sha256.New()
	sum.Write(fmt.Appendf(nil, "%q %q %q %q %q\n", r.Dir, r.Features, r.Order, r.Lock, r.Bundles))
	queue := appendLocal(nil, r.Features)
	for _, name := range r.Bundles {
		queue = append(queue, ref{kind: bundle, name: name})
	}
	for i := 0; i < len(queue); i++ {
		if i == maxFeatures {
			return "", errTooManyFeatures
		}
		needs, err := r.stampFolder(sum, queue[i])
		if err != nil {
			return "", withName(queue[i].kind, queue[i].name, err)
		}
		if queue[i].kind == local {
			queue = appendLocal(queue, needs)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func appendLocal(queue []ref, features []devcontainer.Feature) []ref {
	for _, f := range features {
		if !isLocal(f.Ref) {
			continue
		}
		if at, _ := parseRef(f.Ref); !slices.Contains(queue, at) {
			queue = append(queue, at)
		}
	}
	return queue
}

// stampFolder adds a folder's files to sum, and returns its dependencies.
func (r Request) stampFolder(sum hash.Hash, at ref) (needs []devcontainer.Feature, err error) {
	f, err := r.folder(at)
	if err != nil {
		return nil, err
	}
	entries, err := f.list()
	if err != nil {
		return nil, err
	}
	remaining := maxSize
	for _, e := range entries {
		sum.Write(fmt.Appendf(nil, "%q %q %q %o\n", at, e.name, e.real, e.info.Mode()))
		if e.info.IsDir() {
			continue
		}
		// Unlike the modification time, the change time can't be set back.
		if number, _, ctime, ok := inode.Stat(e.info); ok && e.name != definitionFile {
			sum.Write(fmt.Appendln(nil, e.info.Size(), number, ctime.Nano()))
			continue
		}
		// Embedded files and files read from a commit have no change time, so hash their contents.
		data, err := f.readFile(e.real, remaining)
		if err != nil {
			return nil, err
		}
		remaining -= len(data)
		sum.Write([]byte(digestOf(data)))
		if e.name == definitionFile {
			def, _ := parseDefinition(data) // Resolve reports it
			needs = def.dependsOn
		}
	}
	return needs, nil
}
