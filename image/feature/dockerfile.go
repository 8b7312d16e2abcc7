package feature

import (
	"fmt"
	"strings"
	"unicode"
)

// stepDir is where a build step finds its files; step.sh has the same path. It is not under /tmp, which
// many Features empty.
const stepDir = "/.box-build"

var (
	imageIDSyntax = lazyFullMatch(`(?:sha256:)?[0-9a-f]{12,64}`)
	userSyntax    = lazyFullMatch(`(?:\w[\w.@-]*)?(?::[\w.@-]*)?`)

	// The builder should expand variables such as ${PATH} in a Feature's ENV, but not in a label.
	envEscaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
)

// check refuses values that could inject a Dockerfile instruction or a shell command.
func (l Layers) check() error {
	if !imageIDSyntax().MatchString(l.Base) {
		return fmt.Errorf("%q is not the ID of an image", l.Base)
	}
	if !userSyntax().MatchString(l.BaseUser) {
		return fmt.Errorf("the image's user, %q, is not a name or a number", l.BaseUser)
	}
	if l.Label != "" && (strings.Index(l.Label, "=") < 1 || strings.ContainsFunc(l.Label, unicode.IsControl)) {
		return fmt.Errorf("the label %q is not KEY=VALUE", l.Label)
	}
	for _, name := range l.Packages {
		if err := CheckPackage(name); err != nil {
			return err
		}
	}
	for _, f := range l.Features {
		if f.source.files == nil {
			return fmt.Errorf("feature %q was not resolved", f.Ref)
		}
	}
	return nil
}

func stepFolder(i int) string { return fmt.Sprintf("step-%d", i+1) }

// dockerfile uses only syntax that both Docker's classic builder and Podman 4.3 support.
func (l Layers) dockerfile(steps []step) string {
	lines := []string{"FROM " + l.Base}
	if key, value, ok := strings.Cut(l.Label, "="); ok {
		lines = append(lines, fmt.Sprintf(`LABEL "%s"="%s"`, labelEscaper.Replace(key), labelEscaper.Replace(value)))
	}
	if l.BaseUser != "" {
		lines = append(lines, "USER 0") // "root" would need an /etc/passwd
	}
	for i, s := range steps {
		for _, v := range s.feature.source.def.containerEnv {
			lines = append(lines, fmt.Sprintf(`ENV %s="%s"`, v.name, envEscaper.Replace(v.value)))
		}
		lines = append(lines,
			fmt.Sprintf("COPY %s/ %s/", stepFolder(i), stepDir),
			// The exec form, because the image may have changed SHELL.
			fmt.Sprintf(`RUN ["/bin/sh", "%s/step.sh", "%s"]`, stepDir, sanitize(s.title)))
	}
	if l.BaseUser != "" {
		lines = append(lines, "USER "+l.BaseUser)
	}
	return strings.Join(lines, "\n") + "\n"
}

// sanitize replaces each character that is special to JSON, a Dockerfile or a terminal with "?".
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ./:@_+=~-", r) {
			return r
		}
		return '?'
	}, text)
}
