package devcontainer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"box/devcontainer/jsonc"
	"box/worktree/hint"
)

const chooseImageHint = "write the image's name there, or choose one with --image"

// readImage reads "build" or the legacy "dockerFile". If neither names a Dockerfile, it reads "image".
func (r *reader) readImage(root jsonc.Value) {
	build := root.Get("build")
	hasBuild := len(r.decode.members(build, "build")) > 0
	dockerfile, context := root.Get("dockerFile"), root.Get("context")
	if isEmpty(dockerfile) {
		dockerfile, context = build.Get("dockerfile"), build.Get("context")
	}
	if !isEmpty(dockerfile) {
		r.readBuild(build, dockerfile, context)
		return
	}
	image := root.Get("image")
	r.config.Image = r.decode.text(image, "image")
	switch {
	case r.config.Image == "" && !isEmpty(image):
		r.decode.fail(image, hint.With(errors.New("image is empty without the host's variables"), chooseImageHint))
	case r.config.Image == "" && hasBuild:
		r.decode.fail(build, hint.With(errors.New(`build has no "dockerfile"`), `add "dockerfile": "Dockerfile" to it, with the key in lower case`))
	case hasBuild:
		r.decode.ignore("build", `it has no "dockerfile", so "image" is used`)
	}
}

func (r *reader) readBuild(build, dockerfile, context jsonc.Value) {
	dir := path.Dir(r.config.File)
	file := r.files.join(dir, r.decode.text(dockerfile, "dockerfile"))
	// The specification's default is dir; the CLI's is the Dockerfile's folder.
	folder := path.Dir(file)
	if name := r.decode.text(context, "context"); name != "" {
		folder = r.files.join(dir, name)
	}
	r.config.Build = r.decode.checkBuild(r.files, dockerfile, file, cmp.Or(context, dockerfile), folder)
	r.config.Build.Args = buildArgs(r.decode.env(build.Get("args"), "build.args"))
	r.config.Build.Target = r.decode.text(build.Get("target"), "build.target")
}

// buildArgs sorts the arguments, so that reordering them in the file doesn't cause a rebuild.
func buildArgs(args []Variable) []string {
	return slices.Sorted(slices.Values(assignments(args)))
}

// checkBuild checks the paths of a Dockerfile and its context, and returns them without symlinks.
func (d *decoder) checkBuild(files Project, fileAt position, file string, folderAt position, folder string) *Build {
	var build Build
	var err error
	if build.Dockerfile, err = files.file(file); err != nil {
		d.fail(fileAt, fmt.Errorf("the Dockerfile %w", err))
	}
	if build.Context, err = files.folder(folder); err != nil {
		d.fail(folderAt, fmt.Errorf("the build context %w", err))
	}
	return &build
}
