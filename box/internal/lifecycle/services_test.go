//go:build linux

package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"box/box/internal/guest"
	"box/box/internal/report"
	"box/box/internal/sandbox"
	"box/box/internal/settings"
	"box/devcontainer"
	"box/worktree/hint"
)

func TestWhatAFailedServiceMeans(t *testing.T) {
	failed := errors.New("failed")
	db := launching{def: devcontainer.Service{Name: "db"}, report: guest.Report{Outcome: guest.Ready, Ports: []uint16{5432, 9000}}}
	exited := func(output string) guest.Report {
		return guest.Report{Outcome: guest.Exited, Status: 1, Output: []string{output}}
	}
	for _, tt := range []struct {
		launching
		wantErr, wantHint, wantTold string
	}{
		{launching: launching{report: guest.Report{Outcome: guest.Ready, Ports: []uint16{80}}}},
		{launching: launching{report: guest.Report{Outcome: guest.Ready, Ports: []uint16{9000}}}, wantErr: "the services db and x both use port 9000"},
		{launching: launching{err: failed, report: exited("pid 7: bind 0.0.0.0:9000: Address already in use")}, wantErr: "db and x both use port 9000"},
		{launching: launching{err: failed, report: exited("Address in use"), def: devcontainer.Service{Ports: []uint16{5432}}}, wantErr: "db and x both use port 5432"},
		{launching: launching{err: failed, report: exited("EADDRINUSE 31280")}, wantErr: "the service x failed: its port is taken", wantHint: "another port"},
		{launching: launching{err: failed, report: exited("no 5432")}, wantErr: "the service x failed", wantHint: "--skip-setup", wantTold: "x | no 5432"},
		{launching: launching{err: failed, report: exited("Read-only file system")}, wantErr: "failed", wantHint: "named volume"},
		{launching: launching{err: failed, report: exited("no"), def: devcontainer.Service{Optional: true}}, wantTold: "the box goes on"},
		{launching: launching{err: failed, report: exited("no"), service: sandbox.Service{AsUser: true}}, wantTold: "the box goes on"},
		{launching: launching{err: failed, report: exited("no"), service: sandbox.Service{AsUser: true}, def: devcontainer.Service{Until: devcontainer.Completed}}, wantErr: "failed"},
		{launching: launching{err: failed, report: guest.Report{Outcome: guest.Silent}}, wantTold: "the box goes on"},
		{launching: launching{err: failed, report: guest.Report{Outcome: guest.Unhealthy, Check: []string{"why"}}}, wantTold: "x's health check | why"},
		{launching: launching{err: failed, report: guest.Report{Outcome: guest.Unhealthy}, def: devcontainer.Service{Until: devcontainer.Healthy}}, wantErr: "failed"},
		{launching: launching{err: fmt.Errorf("did not start: %w", context.Canceled)}},
	} {
		var told string
		request := &settings.Request{Input: settings.Input{Reporter: report.Reporter{Notice: func(text string) { told += text + "\n" }}}}
		tt.def.Name = "x"
		err := (&serviceLaunch{plan: &plan{request: request}, services: []launching{db, tt.launching}}).explain()
		if (err == nil) != (tt.wantErr == "") || !strings.Contains(fmt.Sprint(err), tt.wantErr) || !strings.Contains(hint.Of(err), tt.wantHint) || !strings.Contains(told, tt.wantTold) {
			t.Errorf("%+v: got %v, with the hint %q, after %q", tt, err, hint.Of(err), told)
		}
	}
}
