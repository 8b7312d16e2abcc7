package proxy

import (
	"bytes"
	"encoding/binary"
	"io"

	"box/proxy/relay"
)

const (
	// maxHello is the largest ClientHello that crypto/tls reads. maxOpening leaves room for one that is
	// split into many small records.
	maxHello   = 64 << 10
	maxOpening = 2 * maxHello
)

// readOpening reads the first bytes of a tunnel and checks that they are meant for t. Many sites share
// an address, so a different TLS server name would reach a site that is not allowed.
func readOpening(client io.Reader, unread *bytes.Reader, t target) ([]byte, error) {
	var seen bytes.Buffer
	stream := io.TeeReader(io.LimitReader(io.MultiReader(unread, client), maxOpening), &seen)

	first := make([]byte, 1)
	if _, err := io.ReadFull(stream, first); err != nil {
		return nil, nil //nolint:nilerr // The client sent nothing, so there is nothing to refuse.
	}
	var err error
	if first[0] == relay.TLSHandshake {
		err = checkHello(io.MultiReader(bytes.NewReader(first), stream), t)
		if err != nil && isOversized(seen.Bytes()) {
			err = reasonLongHello
		}
	} else if t.port == httpsPort {
		err = reasonNotTLS
	}
	_, _ = unread.WriteTo(&seen)
	return seen.Bytes(), err
}

// isOversized reports whether a ClientHello is too large, judging by the bytes read so far or by the
// length that its first record declares.
func isOversized(opening []byte) bool {
	const recordHeader, helloHeader = 5, 4
	if len(opening) < recordHeader+helloHeader {
		return false
	}
	record, hello := binary.BigEndian.Uint16(opening[3:]), binary.BigEndian.Uint32(opening[recordHeader:])&0xffffff
	return len(opening) >= maxOpening || record >= helloHeader && hello > maxHello
}

func checkHello(r io.Reader, t target) error {
	name, ok := relay.ServerName(r)
	if _, isAddr := t.addr(); ok && name == "" && isAddr {
		return nil // a TLS server name can't be an IP address
	}
	if name == "" {
		return reasonNotTLS
	}
	if name, err := normalizeName(name); err != nil || name != t.host {
		return reasonOtherName
	}
	return nil
}
