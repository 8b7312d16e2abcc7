//go:build linux

package box

import (
	"strconv"
	"time"
)

// Duration is a length of time above zero, written as in "30s" or "1h30m".
type Duration time.Duration

// String returns the form that [Duration.UnmarshalText] reads.
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. A bare number is seconds.
func (d *Duration) UnmarshalText(text []byte) error {
	value := string(text)
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "s"
	}
	parsed, err := time.ParseDuration(value)
	if err != nil || parsed <= 0 {
		return problem("write it as in 30s, 5m or 1h30m", "not a length of time")
	}
	*d = Duration(parsed)
	return nil
}
