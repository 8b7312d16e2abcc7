//go:build linux

package sudo

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	ls := []string{"ls", "-l"}
	for line, want := range map[string]options{
		"ls -l":                        {command: ls},
		"-n -S -k -p pass: -- ls -l":   {command: ls},
		"-E ls -l":                     {command: ls, keepHome: true},
		"-EH ls -l":                    {command: ls},
		"--preserve-env=PATH ls -l":    {command: ls},
		"--preserve-env=A,HOME ls -l":  {command: ls, keepHome: true},
		"-Hupostgres ls -l":            {command: ls, user: "postgres"},
		"-iu postgres":                 {command: []string{}, user: "postgres", login: true},
		"--user=#7 -g adm -D /x ls -l": {command: ls, user: "#7", group: "adm", dir: "/x"},
		"A=1 -u x B= ls -l":            {command: ls, user: "x", variables: []string{"A=1", "B="}},
		"env A=1 ls":                   {command: []string{"env", "A=1", "ls"}},
		"./a=b":                        {command: []string{"./a=b"}},
		"-v":                           {command: []string{}, validate: true},
		"-k":                           {command: []string{}, validate: true},
		"-nl ls -l":                    {command: ls, list: true},
	} {
		if got, err := parse(strings.Fields(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("sudo %s: got %+v, %v; want %+v", line, got, err, want)
		}
	}
	for line, want := range map[string]string{"": "no command", "A=1": "no command", "-u": "needs an argument", "-is": "either", "-e file": "unknown"} {
		if _, err := parse(strings.Fields(line)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("sudo %s: got %v, want %q", line, err, want)
		}
	}
}

func TestShellGetsEachWordWhole(t *testing.T) {
	args := throughShell("sh", []string{"printf", "[%s]", "a b", "", "it's; *", "two\nlines", "é\xff", "$WORD"})
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = []string{"WORD=expanded"}
	if got, err := cmd.Output(); string(got) != "[a b][][it's; *][two\nlines][é\xff][expanded]" {
		t.Errorf("got %q, %v", got, err)
	}
}
