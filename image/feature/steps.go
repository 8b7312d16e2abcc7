package feature

import (
	"cmp"
	_ "embed" // the scripts
	"fmt"
	"slices"
	"strings"
)

// optionsFile has the specification's name, since some Features read it themselves.
const optionsFile = "devcontainer-features.env"

var (
	//go:embed scripts/step.sh
	stepScript string
	//go:embed scripts/packages.sh
	packagesScript string
	//go:embed scripts/feature.sh
	featureScript string
	//go:embed scripts/adopt.sh
	adoptScript string
)

// A package name may include an architecture and a version. It can't end in "-", which tells apt to
// remove the package.
var packageSyntax = lazyFullMatch(`[A-Za-z0-9](?:[\w+.-]*[\w+])?(?::[a-z0-9]+)?(?:=[A-Za-z0-9](?:[\w+.:~-]*[\w+~])?)?`)

// CheckPackage returns an error unless name is a plain system package name, and so can't be read as an
// option, a path, a pattern or shell code.
func CheckPackage(name string) error {
	if packageSyntax().MatchString(name) {
		return nil
	}
	fix := "write it as the image's package manager knows it, such as libpq-dev or jq=1.6-2.1"
	if strings.ContainsAny(name, " ,") {
		fix = "name each package on its own"
	}
	return problem(fix, "%q is not the name of a package", name)
}

// A step is one RUN instruction, with the files that it needs.
type step struct {
	title   string // shown in the build's log, and when it fails
	scripts tree
	feature Feature // if it installs one
}

func newStep(title, main string, variables ...variable) step {
	return step{title: title, scripts: tree{
		"step.sh":     textFile(stepScript),
		"main.sh":     textFile(assignments(variables...) + main),
		"packages.sh": {0o755, []byte(packagesScript)},
	}}
}

func (l Layers) steps() []step {
	var steps []step
	if len(l.Packages) > 0 {
		names := strings.Join(slices.Compact(slices.Sorted(slices.Values(l.Packages))), " ")
		steps = append(steps, newStep("installing packages "+names, `"$step/packages.sh" $names`+"\n", variable{"names", names}))
	}
	container, _, _ := strings.Cut(cmp.Or(l.ContainerUser, l.BaseUser, "root"), ":")
	remote, _, _ := strings.Cut(cmp.Or(l.RemoteUser, container), ":")
	for _, f := range l.Features {
		title, skills := "installing feature "+f.Ref, ""
		if f.at.kind == bundle {
			title, skills = "installing bundle "+f.at.name, SkillsDir
		}
		s := newStep(title, featureScript, variable{"_CONTAINER_USER", container}, variable{"_REMOTE_USER", remote}, variable{"skills", skills})
		s.feature = f
		steps = append(steps, s)
	}
	if l.Adopt {
		steps = append(steps, newStep("handing over the home of "+remote, adoptScript,
			variable{"user", remote}, variable{"owner", fmt.Sprintf("%d:%d", l.UID, l.GID)}))
	}
	return steps
}
