package proxy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFloodCannotEraseOrOverfillTheLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := OpenLog(path)
	must(t, err)
	defer log.Close()
	log.limit = 400 << 10

	const flood = 10_000
	log.add(Entry{Decision: Allowed, Host: "leak.test", Port: 443, BytesSent: 40})
	log.add(Entry{Decision: Allowed, Host: "leak.test", Port: 443, BytesSent: 2})
	for i := range flood {
		log.add(Entry{Decision: Refused, Host: fmt.Sprintf("h%d.test", i), Port: 443})
	}

	info, err := os.Stat(path)
	must(t, err)
	if info.Size() > log.limit+1024 {
		t.Errorf("the log has %d bytes", info.Size())
	}
	entries := readLogFile(t, path)
	expect(t, entries[0], Entry{Time: entries[0].Time, Decision: Allowed, Host: "leak.test", Port: 443, BytesSent: 42, Count: 2})
	var count int64
	for _, e := range entries {
		count += max(e.Count, 1)
	}
	expect(t, count, flood+2)
}

func TestReadLogSkipsDamageAndWaitsForWholeLines(t *testing.T) {
	const whole = "garbage\n" + `{"decision":"allowed","host":"a.test"}` + "\n"
	entries, n, err := ReadLog(strings.NewReader(whole + `{"decision":"ref`))
	must(t, err)
	expect(t, len(entries), 1)
	expect(t, n, int64(len(whole)))
}

func TestRemedy(t *testing.T) {
	list := allowlistOf(t, "ok.test", "*.x.test")
	for _, tt := range []struct {
		host   string
		port   uint16
		reason reason
		want   string
	}{
		{"new.test", 443, reasonUnlisted, "new.test"},
		{"ok.test", 22, reasonUnlisted, "ok.test:22"},
		{"a.x.test", 443, reasonPrivate, "a.x.test"},
		{"a.x.test", 443, reasonUnlisted, ""},
		{"ok.test", 443, reasonUnlisted, ""},
		{"new.test", 443, reasonLocal, ""},
		{"\x1b[2J", 443, reasonUnlisted, ""},
	} {
		var got string
		if rule, ok := (Entry{Decision: Refused, Host: tt.host, Port: tt.port, Reason: string(tt.reason)}).Remedy(list); ok {
			got = rule.String()
		}
		expect(t, got, tt.want)
	}
}
