package proxy

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestScrubWhereverTheStreamIsCut(t *testing.T) {
	const text = `ab/ab/ab/cd+ef, "ab\/ab\/cd+ef" ?k=ab%2Fab%2Fcd%2Bef ab/ab/cd+eF ab/ab/cd+efab/ab/cd+ef ab/ab`
	const want = `ab/***********, "*************" ?k=***************** ab/ab/cd+eF ********************** ab/ab`
	s := newScrubber("ab/ab/cd+ef")
	for _, live := range []bool{false, true} {
		sources := []io.Reader{iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))}
		for cut := range len(text) {
			sources = append(sources, io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:])))
		}
		for _, source := range sources {
			got, err := io.ReadAll(s.reader(source, live))
			must(t, err)
			expect(t, string(got), want)
		}
	}
}

func TestScrubHoldsBack(t *testing.T) {
	s := newScrubber("secret-key")
	for _, tt := range []struct {
		text string
		live bool
		want string
	}{
		{"data: secret\n\n", true, "data: secret\n\n"},
		{"data: other", true, "data: other"},
		{"data: secret", true, "data: "},
		{"a file with secret", false, "a file wi"},
		{"a file with others", false, "a file wi"},
	} {
		got, _ := io.ReadAll(s.reader(io.MultiReader(strings.NewReader(tt.text), iotest.ErrReader(io.ErrUnexpectedEOF)), tt.live))
		expect(t, string(got), tt.want)
	}
}

func BenchmarkScrub(b *testing.B) {
	text := strings.Repeat("a line of some dataset, as a download has them\n", 1<<16)
	s := newScrubber("sk-made-up-0123456789abcdef")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, _ = io.Copy(io.Discard, s.reader(strings.NewReader(text), false))
	}
}
