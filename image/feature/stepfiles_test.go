package feature

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestStepRemovesItsFilesFromEtc(t *testing.T) {
	const ours = "hkp-cacert ROOT/step/ca.pem\n"
	for _, tt := range []struct{ name, before, main, during, after string }{
		{name: "no settings", during: ours},
		{name: "a step that fails", main: "exit 3", during: ours},
		{name: "the step's settings", main: "echo use-tor >>$dirmngr", during: ours, after: "use-tor\n"},
		{name: "the image's settings", before: "use-tor\n", during: "use-tor\n", after: "use-tor\n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			root := t.TempDir()
			write(t, root+"/etc/profile.d/own.sh", "")
			write(t, root+"/etc/sudoers.d/own", "")
			if tt.before != "" {
				write(t, root+"/etc/gnupg/dirmngr.conf", tt.before)
			}
			write(t, root+"/step/step.sh", strings.ReplaceAll(stepScript, stepDir, root+"/step"))
			write(t, root+"/step/ca.pem", "")
			write(t, root+"/step/env.sh", "MIRROR='a b'\n")
			write(t, root+"/step/main.sh", `env -i /bin/sh -c ". $profile; printenv MIRROR SSL_CERT_FILE"; grep MIRROR $sudoers; cat $dirmngr; `+tt.main)
			cmd := exec.Command("/bin/sh", root+"/step/step.sh", "title")
			cmd.Env = []string{"PATH=/usr/bin:/bin"}
			output, _ := cmd.Output()
			want := "a b\nROOT/step/ca.pem\nDefaults env_keep += \"MIRROR\"\n" + tt.during
			if got := strings.ReplaceAll(string(output), root, "ROOT"); got != want {
				t.Errorf("the step saw %q, want %q", got, want)
			}

			left, err := fs.Glob(os.DirFS(root), "*/*/*")
			must(t, err)
			want = "etc/profile.d/own.sh etc/sudoers.d/own"
			if tt.after != "" {
				want = "etc/gnupg/dirmngr.conf " + want
			} else if _, err := os.Stat(root + "/etc/gnupg"); err == nil {
				t.Error("etc/gnupg was left")
			}
			settings, _ := os.ReadFile(root + "/etc/gnupg/dirmngr.conf")
			if got := strings.Join(left, " "); got != want || string(settings) != tt.after {
				t.Errorf("left %s with %q, want %s with %q", got, settings, want, tt.after)
			}
		})
	}
}
