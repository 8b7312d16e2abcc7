package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// MinSecretLength is the length of the shortest secret that is removed from responses. A shorter one
// would match ordinary data by chance.
const MinSecretLength = 8

// A scrubber holds a secret in each of its encodings. It replaces a match with the same number of
// asterisks, so that Content-Length stays correct.
type scrubber [][]byte

func newScrubber(secret string) (s scrubber) {
	if len(secret) < MinSecretLength {
		return nil
	}
	quoted, _ := json.Marshal(secret)
	inJSON := string(quoted[1 : len(quoted)-1])
	spellings := []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret), url.PathEscape(secret)}
	slices.Sort(spellings)
	for _, spelling := range slices.Compact(spellings) {
		s = append(s, []byte(spelling))
	}
	return s
}

func (s scrubber) mask(data []byte) []byte {
	for _, spelling := range s {
		for rest := data; ; {
			i := bytes.Index(rest, spelling)
			if i < 0 {
				break
			}
			rest = rest[i+copy(rest[i:], bytes.Repeat([]byte("*"), len(spelling))):]
		}
	}
	return data
}

func (s scrubber) text(text string) string { return string(s.mask([]byte(text))) }

func (s scrubber) header(h http.Header) {
	for key, values := range h {
		for i, value := range values {
			values[i] = s.text(value)
		}
		lower := bytes.ToLower([]byte(key))
		if slices.ContainsFunc(s, func(spelling []byte) bool { return bytes.Contains(lower, bytes.ToLower(spelling)) }) {
			delete(h, key)
		}
	}
}

// bytesToHold returns how many bytes at the end of data to hold back, because the next read might
// complete a secret there. In a live stream it holds only bytes that match the start of the secret, so
// a complete line is never delayed. Otherwise it holds as many bytes as could match, whatever they are.
// If it didn't, the author of a file could learn how the secret starts from where the chunks end.
func (s scrubber) bytesToHold(data []byte, live bool) (most int) {
	line := data[bytes.LastIndexByte(data, '\n')+1:]
	for _, spelling := range s {
		n := min(len(spelling)-1, len(line))
		for live && !bytes.HasSuffix(line, spelling[:n]) {
			n--
		}
		most = max(most, n)
	}
	return most
}

func (s scrubber) reader(r io.Reader, live bool) io.Reader {
	if len(s) == 0 {
		return r
	}
	return &scrubReader{scrubber: s, source: r, live: live}
}

type scrubReader struct {
	scrubber scrubber
	source   io.Reader
	live     bool
	// ready and then held are the unread parts of buffer.
	buffer, ready, held []byte
	err                 error
}

func (r *scrubReader) Read(p []byte) (int, error) {
	const chunk = 32 << 10
	for len(r.ready) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.buffer = slices.Grow(append(r.buffer[:0], r.held...), chunk)
		var n int
		n, r.err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		data := r.scrubber.mask(r.buffer[:len(r.buffer)+n])
		end := len(data)
		if r.err != io.EOF {
			end -= r.scrubber.bytesToHold(data, r.live)
		}
		r.ready, r.held = data[:end], data[end:]
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}
