//go:build linux

package lifecycle

import (
	"testing"
	"time"

	"box/box/internal/boxtest"
	"box/box/internal/guest"
	"box/box/internal/settings"
	"box/box/internal/store"
)

func TestDecide(t *testing.T) {
	for _, tt := range []struct {
		phase                  store.Phase
		reachable, sameProject bool
		want                   action
	}{
		{store.Stopped, false, false, start},
		{store.Starting, false, false, start},
		{store.Idle, false, true, start},
		{store.Idle, true, true, reuse},
		{store.Idle, true, false, reuse}, // the restart key covers the project
		{store.Up, true, true, join},
		{store.InUse, true, true, join},
		{store.Up, false, true, refuse},
		{store.InUse, true, false, refuse},
	} {
		if got := decide(tt.phase, tt.reachable, tt.sameProject); got != tt.want {
			t.Errorf("%+v: got %d", tt, got)
		}
	}
}

func TestLimitHit(t *testing.T) {
	s := settings.Settings{Memory: 1 << 30, Pids: 100, CPUTime: settings.Duration(time.Minute), FileSize: 1 << 20}
	for cause, want := range map[guest.Cause]string{
		guest.CauseMemory: "--memory 2g", guest.CauseMemoryLikely: "probably", guest.CausePids: "--pids 200",
		guest.CauseCPUTime: "--cpu-time 2m0s", guest.CauseFileSize: "--file-size 2m",
	} {
		_, err := limitHit(s, cause, nil)
		boxtest.WantHint(t, err, want)
	}
	if key, err := limitHit(s, guest.CauseNotFound, nil); key != "" || err != nil {
		t.Errorf("a missing program hit %q: %v", key, err)
	}
}
