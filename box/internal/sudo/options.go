//go:build linux

package sudo

import (
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
)

const usage = `usage: sudo [-bEHn] [-u USER] [-g GROUP] [-D FOLDER] [-i | -s] [NAME=VALUE...] [--] COMMAND...
       sudo -v | -k | -l [COMMAND...]
This is box's sudo. It needs no password, and it keeps your variables.`

// options are a parsed command line.
type options struct {
	user, group, dir string
	login, shell     bool
	background       bool
	// keepHome is what is left of -E, since the other variables are always kept.
	keepHome bool

	// With one of these, nothing is run.
	help, version, list, validate bool

	variables, command []string
}

func parse(args []string) (o options, err error) {
	flags := pflag.NewFlagSet("sudo", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	flags.StringVarP(&o.user, "user", "u", "", "")
	flags.StringVarP(&o.group, "group", "g", "", "")
	flags.StringVarP(&o.dir, "chdir", "D", "", "")
	flags.BoolVarP(&o.login, "login", "i", false, "")
	flags.BoolVarP(&o.shell, "shell", "s", false, "")
	flags.BoolVarP(&o.background, "background", "b", false, "")
	flags.BoolVarP(&o.help, "help", "h", false, "")
	flags.BoolVarP(&o.version, "version", "V", false, "")
	flags.BoolVarP(&o.list, "list", "l", false, "")
	flags.BoolVarP(&o.validate, "validate", "v", false, "")
	setHome := flags.BoolP("set-home", "H", false, "")
	preserved := flags.StringArrayP("preserve-env", "E", nil, "")
	flags.Lookup("preserve-env").NoOptDefVal = "HOME"
	// The rest are about passwords.
	forget := flags.BoolP("reset-timestamp", "k", false, "")
	flags.BoolVarP(forget, "remove-timestamp", "K", false, "")
	flags.StringP("prompt", "p", "", "")
	for short, long := range map[string]string{"n": "non-interactive", "S": "stdin", "A": "askpass", "B": "bell", "N": "no-update"} {
		flags.BoolP(long, short, false, "")
	}

	// Variables may come before, between and after the flags.
	for {
		if err := flags.Parse(args); err != nil {
			return o, err
		}
		if o.command = flags.Args(); len(o.command) == 0 || !isAssignment(o.command[0]) {
			break
		}
		o.variables, args = append(o.variables, o.command[0]), o.command[1:]
	}
	o.keepHome = !*setHome && !o.login && strings.Contains(","+strings.Join(*preserved, ",")+",", ",HOME,")
	runs := len(o.command) > 0 || o.login || o.shell
	o.validate = o.validate || *forget && !runs
	switch {
	case o.login && o.shell:
		return o, errors.New("give either -i or -s")
	case !runs && !o.help && !o.version && !o.list && !o.validate:
		return o, errors.New("no command was given")
	}
	return o, nil
}

// throughShell returns the arguments with which a shell runs the command. Like the original sudo, it
// quotes everything but dollar signs, so that the shell expands variables.
func throughShell(shell string, command []string) []string {
	if len(command) == 0 {
		return []string{shell}
	}
	var line []byte
	for _, word := range command {
		if word == "" {
			line = append(line, "''"...)
		}
		for _, c := range []byte(word) {
			switch r := rune(c); {
			case c == '\n': // a backslash would join the lines
				line = append(line, "'\n'"...)
			case r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-$", r):
				line = append(line, c)
			default:
				line = append(line, '\\', c)
			}
		}
		line = append(line, ' ')
	}
	return []string{shell, "-c", string(line[:len(line)-1])}
}
