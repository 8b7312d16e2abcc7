//go:build linux

package store

import (
	"slices"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/report"
)

func TestTellOnce(t *testing.T) {
	const (
		oldFallback = "neither podman nor docker is installed; using bwrap, with this machine's tools and no image (see: box doctor)"
		oldStale    = "a is running, so changes to its devcontainer or its image wait for: box stop a"
	)
	hidden := report.Noticef("hide", "--hide %s matches nothing", ".env")
	fallback := report.Notice{Key: report.Key(NoticeFallback), Text: oldFallback}
	stale := report.Notice{Key: report.Key(NoticeStale), Text: oldStale}
	for name, tt := range map[string]struct {
		told, untell string
		notice       report.Notice
		again        bool
	}{
		"the same":                   {told: hidden.Key, notice: hidden},
		"reworded":                   {told: hidden.Key, notice: report.Noticef("hide", "nothing matches %s", ".env")},
		"other facts":                {told: hidden.Key, notice: report.Noticef("hide", "--hide %s matches nothing", ".envrc"), again: true},
		"another kind":               {told: hidden.Key, notice: report.Noticef("write", "--write %s matches nothing", ".env"), again: true},
		"forgotten":                  {told: stale.Key, untell: NoticeStale, notice: stale, again: true},
		"another kind forgotten":     {told: stale.Key, untell: NoticeFallback, notice: stale},
		"a sentence":                 {told: hidden.Text, notice: hidden},
		"a sentence, not forgotten":  {told: hidden.Text, untell: "hid", notice: hidden},
		"a fallback's sentence":      {told: oldFallback, untell: NoticeFallback, notice: fallback, again: true},
		"a stale box's sentence":     {told: oldStale, untell: NoticeStale, notice: stale, again: true},
		"a sentence of another kind": {told: oldStale, untell: NoticeFallback, notice: stale},
	} {
		l := &LockedBox{Record: &Record{Told: []string{tt.told}}}
		if tt.untell != "" {
			l.Untell(tt.untell)
		}
		var said string
		l.TellOnce(boxtest.Listen(&said), tt.notice, tt.notice)
		if want := map[bool]string{true: tt.notice.Text + "\n"}[tt.again]; said != want {
			t.Errorf("%s: box said %q, want %q", name, said, want)
		}
		if told := l.Record.Told; !slices.Contains(told, tt.notice.Key) || slices.Contains(told, tt.notice.Text) {
			t.Errorf("%s: the record has %q", name, told)
		}
	}
}
