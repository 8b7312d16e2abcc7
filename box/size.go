//go:build linux

package box

import (
	"fmt"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as in "512m", "1.5G" or "16 GB". Units are powers of 1024.
type Size int64

const (
	sizeUnits = "kmgt"
	maxSize   = 1 << 50
)

func parseSize(s string) (Size, error) {
	text := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(s)), "ib"), "b")
	scale := 1.0
	for i, unit := range sizeUnits {
		if number, ok := strings.CutSuffix(text, string(unit)); ok {
			text, scale = strings.TrimSpace(number), float64(int64(1)<<(10*(i+1)))
			break
		}
	}
	n, err := strconv.ParseFloat(text, 64)
	if bytes := n * scale; err == nil && 1 <= bytes && bytes <= maxSize {
		return Size(bytes), nil
	}
	return 0, withHint(fmt.Errorf("invalid size %q", s), "write a number and a unit, as in 512m or 16g")
}

// String returns the shortest exact form that [Size.UnmarshalText] reads.
func (s Size) String() string {
	unit := ""
	for _, next := range sizeUnits {
		if s == 0 || s%1024 != 0 {
			break
		}
		s, unit = s/1024, string(next)
	}
	return strconv.FormatInt(int64(s), 10) + unit
}

// MarshalText implements [encoding.TextMarshaler].
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = parseSize(string(text))
	return err
}
