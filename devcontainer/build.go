package devcontainer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"box/devcontainer/jsonc"
)

const chooseImageHint = "write the image's name there, or choose one with --image"

// readImage reads "build" or the legacy "dockerFile". If neither names a Dockerfile, it reads "image".
func (r *reader) readImage(root jsonc.Value) {
	build := root.Get("build")
	hasBuild := len(r.members(build, "build")) > 0
	dockerfile, context := root.Get("dockerFile"), root.Get("context")
	if isEmpty(dockerfile) {
		dockerfile, context = build.Get("dockerfile"), build.Get("context")
	}
	if !isEmpty(dockerfile) {
		r.readBuild(build, dockerfile, context)
		return
	}
	image := root.Get("image")
	r.Image = r.text(image, "image")
	switch {
	case r.Image == "" && !isEmpty(image):
		r.fail(image, jsonc.WithHint(errors.New("image is empty without the host's variables"), chooseImageHint))
	case r.Image == "" && hasBuild:
		r.fail(build, jsonc.WithHint(errors.New(`build has no "dockerfile"`), `add "dockerfile": "Dockerfile" to it, with the key in lower case`))
	case hasBuild:
		r.ignore("build", `it has no "dockerfile", so "image" is used`)
	}
}

func (r *reader) readBuild(build, dockerfile, context jsonc.Value) {
	dir := path.Dir(r.File)
	file := r.files.join(dir, r.text(dockerfile, "dockerfile"))
	// The specification's default is dir; the CLI's is the Dockerfile's folder.
	folder := path.Dir(file)
	if name := r.text(context, "context"); name != "" {
		folder = r.files.join(dir, name)
	}
	r.setBuild(dockerfile, file, cmp.Or(context, dockerfile), folder)
	r.Build.Args = buildArgs(r.env(build.Get("args"), "build.args"))
	r.Build.Target = r.text(build.Get("target"), "build.target")
}

// buildArgs sorts the arguments, so that reordering them in the file doesn't cause a rebuild.
func buildArgs(args []Variable) []string {
	return slices.Sorted(slices.Values(assignments(args)))
}

// setBuild checks and records the paths of a Dockerfile and its context.
func (r *reader) setBuild(fileAt position, file string, folderAt position, folder string) {
	r.Build = &Build{}
	var err error
	if r.Build.Dockerfile, err = r.files.file(file); err != nil {
		r.fail(fileAt, fmt.Errorf("the Dockerfile %w", err))
	}
	if r.Build.Context, err = r.files.folder(folder); err != nil {
		r.fail(folderAt, fmt.Errorf("the build context %w", err))
	}
}
