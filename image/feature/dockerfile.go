package feature

import (
	"fmt"
	"strings"
	"unicode"
)

// stepDir is where a step finds its files, as step.sh knows. Not /tmp, which Features like to empty.
const stepDir = "/.box-build"

var (
	imageIDSyntax = syntax(`(?:sha256:)?[0-9a-f]{12,64}`)
	userSyntax    = syntax(`(?:\w[\w.@-]*)?(?::[\w.@-]*)?`)

	// A Feature's ${PATH} is meant to be expanded. A label is not.
	expanding = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	literal   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
)

// check refuses what could add an instruction to the Dockerfile, or a command to a script.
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

// dockerfile keeps to what Docker's classic builder and Podman 4.3 both read.
func (l Layers) dockerfile(steps []step) string {
	lines := []string{"FROM " + l.Base}
	if key, value, ok := strings.Cut(l.Label, "="); ok {
		lines = append(lines, fmt.Sprintf(`LABEL "%s"="%s"`, literal.Replace(key), literal.Replace(value)))
	}
	if l.BaseUser != "" {
		lines = append(lines, "USER 0") // "root" would need an /etc/passwd
	}
	for i, s := range steps {
		for _, v := range s.feature.source.containerEnv {
			lines = append(lines, fmt.Sprintf(`ENV %s="%s"`, v.name, expanding.Replace(v.value)))
		}
		lines = append(lines,
			fmt.Sprintf("COPY %s/ %s/", stepFolder(i), stepDir),
			// The exec form, because the image may have changed SHELL.
			fmt.Sprintf(`RUN ["/bin/sh", "%s/step.sh", "%s"]`, stepDir, plain(s.title)))
	}
	if l.BaseUser != "" {
		lines = append(lines, "USER "+l.BaseUser)
	}
	return strings.Join(lines, "\n") + "\n"
}

// plain makes text mean nothing to JSON, a Dockerfile or a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ./:@_+=~-", r) {
			return r
		}
		return '?'
	}, text)
}
