package proxy

import (
	"bytes"
	"crypto/rand"
	"io"
	"testing"
)

// splicer notes whether it was asked to do the copying, as a TCP connection is.
type splicer struct {
	bytes.Buffer
	asked bool
}

func (s *splicer) ReadFrom(r io.Reader) (int64, error) {
	s.asked = true
	return s.Buffer.ReadFrom(r)
}

func TestCopierSplicesOnlyLongStreamsAndOnlyAFew(t *testing.T) {
	for _, tt := range []struct {
		size, others int
		want         bool
	}{
		{0, 0, false},
		{bulkAfter - 1, 0, false},
		{bulkAfter, 0, true},
		{3*bulkAfter + 1, maxBulk - 1, true},
		{3*bulkAfter + 1, maxBulk, false},
	} {
		c := newCopier()
		for range tt.others {
			c.Get()
		}
		data := make([]byte, tt.size)
		_, _ = rand.Read(data)
		var dst splicer
		n, err := c.copy(&dst, struct{ io.Reader }{bytes.NewReader(data)})
		if err != nil || int(n) != tt.size || !bytes.Equal(dst.Bytes(), data) {
			t.Errorf("%+v: counted %d bytes and copied %d: %v", tt, n, dst.Len(), err)
		}
		if dst.asked != tt.want || len(c.bulk) != tt.others {
			t.Errorf("%+v: spliced is %v, with %d slots taken afterwards", tt, dst.asked, len(c.bulk))
		}
	}
}

func TestCopierBoundsLargeBuffers(t *testing.T) {
	c := newCopier()
	var last []byte
	for range maxBulk {
		last = c.Get()
	}
	extra := c.Get()
	c.Put(extra)
	stillFull := c.Get()
	c.Put(last)
	got := [4]int{len(last), len(extra), len(stillFull), len(c.Get())}
	if want := [4]int{largeBuffer, smallBuffer, smallBuffer, largeBuffer}; got != want {
		t.Errorf("the buffers have sizes %v, want %v", got, want)
	}
}
