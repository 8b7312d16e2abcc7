package dockerfile

import (
	"runtime"
	"slices"
	"strings"

	"box/image"
)

const hostPlatform = "linux/" + runtime.GOARCH

func checkImage(ref string) error {
	const hint = "name an image in a registry, such as debian:13, or a stage"
	if ref == "" {
		return refuse("give its ARG a value before the first FROM", "the image's name is empty")
	}
	if image.Transport(ref) != "" {
		return refuse(hint, "image %.200q would be read from the host's files", ref)
	}
	if image.CheckRef(ref) != nil || ref == "scratch" {
		return refuse(hint, "%.200q is neither a stage nor an image's name", ref)
	}
	return nil
}

// image checks a reference to an external image, and records that the build uses it.
func (e *evaluator) image(ref string) (Base, error) {
	if err := checkImage(ref); err != nil {
		return Base{}, err
	}
	if !slices.Contains(e.plan.images, ref) {
		e.plan.images = append(e.plan.images, ref)
	}
	if e.pin == nil {
		return Base{Ref: ref, ID: ref}, nil
	}
	base, err := e.pin(ref)
	if err != nil {
		return Base{}, err
	}
	// Some builders fire triggers even for an image that is only copied from.
	return base, CheckTriggers(ref, base.OnBuild)
}

// CheckTriggers returns an error if a build on the image could leave its
// confinement through one of the image's ONBUILD instructions.
func CheckTriggers(ref string, triggers []string) error {
	for _, trigger := range triggers {
		if !plainTrigger().MatchString(trigger) || strings.Contains(trigger, "<<") {
			return refuse("use a variant of the image without ONBUILD, and put its steps in a Dockerfile",
				"image %q has a trigger that box can't confine: ONBUILD %.200q", ref, trigger)
		}
	}
	return nil
}

// plainTrigger matches the ONBUILD instructions that all parsers read the same way: one line of ASCII,
// with no flags and no files. Box can't rewrite an image's triggers, because the engine runs them
// itself.
var plainTrigger = lazyRegexp(`^(?i:RUN|ENV|LABEL|USER|WORKDIR|EXPOSE|CMD|ENTRYPOINT) +[\w/\[.$]([\t -~]*[!-\[\]-_a-~])?$`)

// followTriggers applies an image's ONBUILD triggers to the stage's state. It writes no steps for them,
// because the engine runs them itself.
func (s *stage) followTriggers(base Base) error {
	for _, trigger := range base.OnBuild {
		list, _, err := parse(s.at.file, trigger)
		if err != nil {
			return refuse("use a variant of the image without ONBUILD", "image %q has the malformed trigger %.200q", base.Ref, trigger)
		}
		list[0].at = s.at
		if err := s.do(list[0]); err != nil {
			return err
		}
	}
	s.steps = nil
	return nil
}

func (e *evaluator) checkPlatform(flags []flag) error {
	for _, f := range flags {
		if f.name != "platform" {
			return f.unsupported("FROM")
		}
		platform, err := e.globals.expand(f.value)
		if err != nil {
			return err
		}
		arch, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(platform), "linux/"), "/")
		arch = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(arch)
		if arch != runtime.GOARCH && arch != "" && arch != "linux" {
			return refuse("remove --platform", "FROM asks for %.200q, but box builds only for %s", platform, hostPlatform)
		}
	}
	return nil
}
