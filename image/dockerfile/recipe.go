package dockerfile

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
)

// Source names a Dockerfile and what it is built from.
type Source struct {
	// Files is the project. Symlinks are detected if it implements [fs.ReadLinkFS].
	Files fs.FS
	// Dockerfile and Context are clean slash paths in Files.
	Dockerfile, Context string
	// Args are NAME=VALUE. Proxy variables and bare names are ignored.
	Args []string
	// Target is the stage to build, or "" for the last.
	Target string
}

// A Recipe is a checked Dockerfile whose images are not pinned yet.
type Recipe struct {
	source  Source
	outline outline
	images  []string
}

// A Base is an external image, as the engine describes it.
type Base struct {
	// Ref is an element of [Recipe.Images].
	Ref     string   `json:"ref"`
	ID      string   `json:"id"`
	Env     []string `json:"env,omitempty"`
	OnBuild []string `json:"on_build,omitempty"`
	// Shell is the image's SHELL, if it has one.
	Shell []string `json:"shell,omitempty"`
}

// A Build is a recipe with its images pinned. Each of its methods reads the
// context's files afresh.
type Build struct {
	recipe *Recipe
	bases  []Base
	plan   *plan
}

// Load reads a Dockerfile and checks the stages that the target needs. Steps that may depend on an
// image's environment are checked later, by [Recipe.Bind].
func Load(source Source) (*Recipe, error) {
	wholeFile := position{file: source.Dockerfile}
	source.Context = path.Clean(source.Context)
	text, err := newTree(source.Files, ".").readText(source.Dockerfile)
	if err != nil {
		return nil, wholeFile.wrap(err)
	}
	if _, err := openContext(source); err != nil {
		return nil, wholeFile.wrap(err)
	}
	r := &Recipe{source: source}
	if r.outline, err = parseOutline(source.Dockerfile, text); err != nil {
		return nil, err
	}
	draft, err := evaluate(r, nil)
	if err != nil {
		return nil, err
	}
	r.images = draft.images
	return r, nil
}

// Images lists the external images, once each, as written after ARG expansion.
func (r *Recipe) Images() []string { return slices.Clone(r.images) }

var imageID = lazyRegexp(`^(sha256:)?[0-9a-f]{64}$`)

// Bind pins each of the recipe's images to a base, and finishes checking the recipe.
func (r *Recipe) Bind(bases []Base) (*Build, error) {
	b := &Build{recipe: r, bases: slices.Clone(bases)}
	for _, base := range bases {
		if !imageID().MatchString(base.ID) {
			return nil, fmt.Errorf("image %q has the malformed id %q", base.Ref, base.ID)
		}
	}
	var err error
	if b.plan, err = evaluate(r, b.base); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Build) base(ref string) (Base, error) {
	for _, base := range b.bases {
		if base.Ref == ref {
			return base, nil
		}
	}
	return Base{}, fmt.Errorf("image %q was not pinned", ref)
}
