//go:build linux

package box

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

func TestSettingsAsFlags(t *testing.T) {
	var s Settings
	all := AllSettings()
	for _, tt := range []struct{ flag, value, text string }{
		{"memory", "1.5G", "1536m"}, {"allow", "a.test", "a.test"}, {"allow", "b.test", "a.test b.test"}, {"cpu-time", "90", "1m30s"},
	} {
		d := all[slices.IndexFunc(all, func(d Setting) bool { return d.Flag == tt.flag })]
		boxtest.Must(t, d.Set(&s, tt.value))
		want(t, "--"+tt.flag, d.Text(s), tt.text)
	}
	text, err := json.Marshal(s)
	boxtest.Must(t, err)
	var back Settings
	boxtest.Must(t, json.Unmarshal(text, &back))
	want(t, "through JSON", fmt.Sprint(back.Memory, back.CPUTime, back.Domains), "1536m 1m30s [a.test b.test]")
}

func TestSecretHidesItsArguments(t *testing.T) {
	if text := (Secret{Command: []string{"vault", "--token=made-up"}}).String(); !strings.Contains(text, "vault") || strings.Contains(text, "made-up") {
		t.Errorf("got %q", text)
	}
}
