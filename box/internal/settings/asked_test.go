//go:build linux

package settings

import (
	"fmt"
	"testing"

	"box/box/internal/boxtest"
)

func TestRunArgsAndPortsNeedConsent(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/.devcontainer.json", `{"forwardPorts": [3000], "runArgs": ["-p", "8000:80", "--memory=32g", "--pids-limit=100", "--cpus=many"]}`)
	for _, tt := range []struct {
		in   Input
		want string
	}{
		{Input{}, "16g 100 [] raise memory to 32g, publish port 3000 on this machine's localhost, publish port 80 on this machine's localhost, as 8000:80"},
		{Input{Trust: new(true)}, "32g 100 [3000 8000:80] "},
		{Input{Trust: new(true), Flags: Settings{Network: NetworkLocked, Pids: 50}}, "32g 50 [] "},
	} {
		tt.in.Dir = project
		r, err := preview(t, h, tt.in)
		boxtest.Must(t, err)
		if got := fmt.Sprintf("%v %v %v %s", r.Settings.Memory, r.Settings.Pids, r.GrantedPorts(), Describe(r.Consent.Withheld())); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
		if ignored := r.Dev.Config.Ignored; len(ignored) != 1 || ignored[0].Flag() != "--cpus" {
			t.Errorf("ignored %v", ignored)
		}
	}
}
