package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"box/box"
)

// stepTimeout bounds each of box's own commands, which the image's programs run.
const stepTimeout = time.Minute

// An unfitError says why a program can't work in a box.
type unfitError string

func (e unfitError) Error() string { return string(e) }

// furnish checks that the program can run, and writes its files. Commands in
// the box do the writing, since the home may be full of symlinks.
func (s *Session) furnish(ctx context.Context) error {
	files := map[string]string{}
	maps.Copy(files, s.row.Files)
	maps.Copy(files, s.login.files)
	templates := slices.Concat(s.args(true), s.row.Env, slices.Collect(maps.Values(files)), slices.Collect(maps.Values(s.row.answers)))
	if err := s.readValues(ctx, strings.Join(templates, " ")+"${HOME}"); err != nil {
		return err
	}
	if _, err := s.shell(ctx, s.row.check, "", s.program...); err != nil {
		return err
	}
	const write = `umask 077; mkdir -p "${1%/*}" && cat >"$1.$$" && mv -f "$1.$$" "$1"`
	put := func(script, name, content string) error {
		if _, err := s.shell(ctx, script, content, path.Join(s.values["HOME"], name)); err != nil {
			return problem("use another box, with --new", "can't write ~/%s in %s: %s", name, s.Name(), err.Error())
		}
		return nil
	}
	var err error
	for name, template := range files {
		err = errors.Join(err, put(write, name, s.expand(template, quoted)))
	}
	for name, template := range s.row.answers {
		err = errors.Join(err, put(`[ -s "$1" ] && exit; `+write, name, s.expand(template, quoted)))
	}
	if err != nil || s.login.shared == nil {
		return err
	}
	shared := s.login.shared
	s.notice("the box can read your %s login, and send it to any host that it may reach", shared.what)
	if shared.file.name == "" {
		return nil
	}
	content, err := os.ReadFile(cmp.Or(os.Getenv(shared.fileEnv), shared.file.path()))
	if err != nil {
		return problem("sign in again outside the box", "can't read the login: %w", err)
	}
	s.sharedFile = path.Join(s.values["HOME"], shared.file.inHome())
	return put(write, shared.file.inHome(), string(content))
}

// takeBackLogin spares later commands in the box the sight of a shared login.
func (s *Session) takeBackLogin() {
	if s.sharedFile == "" {
		return
	}
	if _, err := s.shell(context.Background(), `rm -f "$1"`, "", s.sharedFile); err != nil {
		s.notice("your login is still in %s, at %s: %v", s.Name(), s.sharedFile, err)
	}
	s.sharedFile = ""
}

var reference = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)

// readValues asks the box for the variables that text refers to.
func (s *Session) readValues(ctx context.Context, text string) error {
	references := slices.Compact(slices.Sorted(slices.Values(reference.FindAllString(text, -1))))
	output, err := s.shell(ctx, `printf '%s\0' "`+strings.Join(references, `" "`)+`"`, "")
	if err != nil {
		return err
	}
	values := strings.Split(output, "\x00")
	if len(values) <= len(references) {
		return unfitError("the image's sh did not answer")
	}
	s.values = map[string]string{}
	for i, ref := range references {
		s.values[nameIn(ref)] = values[i]
	}
	return nil
}

func nameIn(reference string) string { return reference[len("${") : len(reference)-len("}")] }

func (s *Session) expand(template string, escape func(string) string) string {
	return reference.ReplaceAllStringFunc(template, func(ref string) string { return escape(s.values[nameIn(ref)]) })
}

func verbatim(value string) string { return value }

// quoted fits value between the double quotes of JSON, TOML or YAML.
func quoted(value string) string {
	text, _ := json.Marshal(value) // a string can't fail
	return string(text[1 : len(text)-1])
}

// shell returns the start of a script's output. If the script fails, the error is an unfitError.
func (s *Session) shell(ctx context.Context, script, stdin string, args ...string) (string, error) {
	var stdout, stderr head
	result, err := s.box.Run(ctx, box.Command{
		Args: append([]string{"sh", "-c", script, "sh"}, args...), Timeout: stepTimeout,
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
	})
	switch {
	case err != nil || result.Status == 0:
		return string(stdout), err
	case result.Cause != nil:
		return "", unfitError(result.Cause.Error())
	}
	return "", unfitError(cmp.Or(oneLine(string(stderr)+" "+string(stdout)), fmt.Sprint("exit status ", result.Status)))
}
