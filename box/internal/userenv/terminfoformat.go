package userenv

import (
	"encoding/binary"
	"math"
)

// The compiled format is described in term(5). ncurses 6.1 added the variant
// with 32-bit numbers, and uses it for entries such as xterm-256color.
const (
	legacyMagic   = 0o432
	wideMagic     = 0o1036
	maxLegacySize = 4096
)

// legacyEntry converts a compiled entry to the 16-bit format that every reader knows. It returns
// nil if entry is invalid.
func legacyEntry(entry []byte) []byte {
	c := &converter{in: entry, width: 2}
	switch c.short() {
	case wideMagic:
		c.width = 4
	case legacyMagic:
	default:
		return nil
	}
	binary.LittleEndian.PutUint16(c.out, legacyMagic)
	names, booleans, numbers, strs, table := c.short(), c.short(), c.short(), c.short(), c.short()
	c.copy(names + booleans)
	c.numbers(numbers)
	c.copy(2*strs + table)
	if c.truncated {
		return nil
	}

	// The extended capabilities are optional, so drop them if they don't fit.
	standard := len(c.out)
	c.copy(len(c.out) % 2)
	booleans, numbers = c.short(), c.short()
	c.copy(3*2 + booleans)
	c.numbers(numbers)
	c.copy(len(c.in))
	if c.truncated || len(c.out) > maxLegacySize {
		return c.out[:standard]
	}
	return c.out
}

// A converter copies an entry from in to out, and narrows its numbers to 16 bits.
type converter struct {
	in, out   []byte
	width     int
	truncated bool
}

// take returns the next n bytes, or zeros if there are too few.
func (c *converter) take(n int) (taken []byte) {
	if n > len(c.in) {
		c.in, c.truncated = nil, true
		return make([]byte, n)
	}
	taken, c.in = c.in[:n], c.in[n:]
	return taken
}

func (c *converter) copy(n int) { c.out = append(c.out, c.take(n)...) }

func (c *converter) short() int {
	c.copy(2)
	return int(binary.LittleEndian.Uint16(c.out[len(c.out)-2:]))
}

// numbers converts count numbers, which start at an even offset. A negative one marks a missing
// capability.
func (c *converter) numbers(count int) {
	c.copy(len(c.out) % 2)
	for range count {
		number := c.take(c.width)
		if c.width == 4 {
			if n := binary.LittleEndian.Uint32(number); n > math.MaxInt16 && n <= math.MaxInt32 {
				number = []byte{0xff, 0x7f}
			}
		}
		c.out = append(c.out, number[:2]...)
	}
}
