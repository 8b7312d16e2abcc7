//go:build linux

package idle

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyCleanPagesOfFilesGo(t *testing.T) {
	mapping := func(head string, anonymous, swap int) string {
		return fmt.Sprintf("%s\nRss: 8 kB\nAnonymous: %d kB\nSwap: %d kB\nVmFlags: rd mr mw me sd\n", head, anonymous, swap)
	}
	smaps := mapping("1000-2000 r-xp 00000000 fe:00 7 /my tools/box", 0, 0) +
		mapping("2000-3000 r--p 00001000 fe:00 7 /my tools/box", 0, 0) +
		mapping("3000-4000 r--p 00002000 fe:00 7 /relocated", 4, 0) +
		mapping("4000-5000 r--p 00003000 fe:00 7 /relocated-and-swapped", 0, 4) +
		mapping("5000-6000 rw-p 00004000 fe:00 7 /data", 0, 0) +
		mapping("6000-7000 r-xp 00000000 00:00 0 [vdso]", 0, 0) +
		mapping("7000-8000 r--p 00000000 00:00 0", 0, 0)
	if got, want := cleanRanges(smaps), []addressRange{{0x1000, 0x2000}, {0x2000, 0x3000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	unmapProgram() // the test goes on only if its pages come back
}
