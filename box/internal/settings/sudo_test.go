//go:build linux

package settings

import (
	"syscall"
	"testing"

	"box/box/internal/boxtest"
)

func TestRepositoryAsksForSudo(t *testing.T) {
	for file, want := range map[string]bool{
		`"customizations": {"box": {"sudo": true}}`:                                    true,
		`"postCreateCommand": "npm ci && sudo apt-get install -y jq"`:                  true,
		`"postStartCommand": ["/usr/bin/sudo", "true"]`:                                true,
		`"onCreateCommand": {"a": "true", "b": "echo x | A=1 sudo tee /x"}`:            true,
		`"postCreateCommand": "bash -ec 'env A=1 sudo true'"`:                          true,
		`"postCreateCommand": "bash -e tools/setup.sh"`:                                true,
		`"postCreateCommand": "${containerWorkspaceFolder}/tools/setup.sh"`:            true,
		`"postCreateCommand": "./tools/saved-on-windows.sh"`:                           true,
		`"postCreateCommand": "apt-get update && apt-get install -y jq"`:               true,
		`"postCreateCommand": "echo x >>/etc/hosts"`:                                   true,
		`"postCreateCommand": "apt-get --version >/dev/null; touch /tmp/x"`:            false,
		`"postCreateCommand": "sudo true", "customizations": {"box": {"sudo": false}}`: false,
		`"postCreateCommand": "echo sudo; command -v sudo; pseudo # sudo true"`:        false,
		`"postCreateCommand": "cat tools/setup.sh; sh tools/loop.sh; sh pipe; ./no"`:   false,
		`"initializeCommand": "sudo true"`:                                             false,
	} {
		h, project := boxtest.NewHost(t)
		boxtest.Write(t, project+"/tools/setup.sh", "#!/bin/sh\n. tools/packages.sh\n")
		boxtest.Write(t, project+"/tools/packages.sh", "if true; then\n\t\"sudo\" apt-get update\nfi\n")
		boxtest.Write(t, project+"/tools/saved-on-windows.sh", "\ufeffsudo true\r\necho done")
		boxtest.Write(t, project+"/tools/loop.sh", "sh tools/loop.sh\n")
		boxtest.Must(t, syscall.Mkfifo(project+"/pipe", 0o600))
		boxtest.Write(t, project+"/.devcontainer.json", "{"+file+"}")

		unasked, err := preview(t, h, Input{Dir: project})
		boxtest.Must(t, err)
		trusted, err := preview(t, h, Input{Dir: project, Trust: new(true)})
		boxtest.Must(t, err)
		if asks := len(unasked.Consent.Withheld()) > 0; asks != want || IsOn(unasked.Settings.Sudo) || IsOn(trusted.Settings.Sudo) != want {
			t.Errorf("%s: asks: %v; has sudo unasked: %v; with --trust: %v", file, asks, IsOn(unasked.Settings.Sudo), IsOn(trusted.Settings.Sudo))
		}
	}
}
