//go:build linux

package agent

import (
	"strings"
	"testing"
	"time"

	"box/box"
)

func TestProviderWatch(t *testing.T) {
	entries := map[rune]box.LogEntry{'+': {Status: 200}, 'k': {Status: 401}, 'x': {Host: "models.test", Reason: "failed: no such host"}}
	for _, tt := range []struct {
		// requests come a second apart.
		requests string
		want     string
		told     int
	}{
		{"+++", "", 0},
		{"kkk", "", 0},
		{"kkkk", "key was refused", 0},
		{"kkk+kkk", "", 0},
		{"xxxxxx", "", 1},
		{"xxxxxxx", "models.test failed: no such host", 1},
		{"xxxxxx+xxxxxxxxxx", "", 2},
	} {
		var got string
		told, now := 0, time.Now()
		w := providerWatch{tell: func(string) { told++ }}
		for i, kind := range tt.requests {
			e := entries[kind]
			e.Time = now.Add(time.Duration(i) * time.Second)
			if err := w.see(e); err != nil {
				got = err.Error()
			}
		}
		if !strings.Contains(got, tt.want) || (got == "") != (tt.want == "") || told != tt.told {
			t.Errorf("%s: got %q and %d notices, want %q and %d", tt.requests, got, told, tt.want, tt.told)
		}
	}
}
