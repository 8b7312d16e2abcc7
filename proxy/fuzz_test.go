package proxy

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"box/box/fuzztest"
	"box/proxy/relay"
)

func FuzzParseRule(f *testing.F) {
	for _, seed := range fuzztest.Variants("*.example.com:1", "https://a@[2001:db8::1]/", "git@bücher.example:x", "127.0.0.1", "[::ffff:10.0.0.1]:80", "a.localhost.", "ssh://a.test:22/b") {
		f.Add(seed)
	}
	spelling := regexp.MustCompile(`^[a-z0-9_.:-]{1,253}$`)
	f.Fuzz(func(t *testing.T, s string) {
		rule, err := ParseRule(s)
		if err != nil {
			return
		}
		if again, err := ParseRule(rule.String()); again != rule {
			t.Errorf("%q became %q, which reads back as %q, %v", s, rule, again, err)
		}
		if ip := net.ParseIP(rule.host); !spelling.MatchString(rule.host) || ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() {
			t.Errorf("%q allows the host %q", s, rule.host)
		}
		port := rule.port
		if port == 0 {
			port = httpsPort
		}
		for near, want := range map[target]bool{
			{rule.host, port}: !rule.wildcard, {"a." + rule.host, port}: rule.wildcard,
			{"a" + rule.host, port}: false, {rule.host + ".a", port}: false, {rule.host, port ^ 1}: false, {"a." + rule.host, port ^ 1}: false,
		} {
			if rule.matches(near) != want {
				t.Errorf("%q matches %s: %v", rule, near, !want)
			}
		}
	})
}

// helloFor returns a small ClientHello, without its record's header.
func helloFor(name string) string {
	sized := func(s string) string { return string(binary.BigEndian.AppendUint16(nil, uint16(len(s)&0xffff))) + s }
	return "\x01\x00" + sized("\x03\x03"+strings.Repeat("r", 32)+"\x00"+sized("\x13\x01")+"\x01\x00"+sized("\x00\x00"+sized(sized("\x00"+sized(name)))))
}

func records(message string, size int) (stream []byte) {
	for part := range slices.Chunk([]byte(message), size) {
		stream = binary.BigEndian.AppendUint16(append(stream, relay.TLSHandshake, 3, 1), uint16(len(part)&0xffff))
		stream = append(stream, part...)
	}
	return stream
}

func FuzzOpening(f *testing.F) {
	for _, seed := range fuzztest.Variants(
		string(records(helloFor("ok.test"), 1000))+"more", string(records(helloFor("OK.test"), 7)),
		string(records(helloFor("no.test"), 1000)), "GET / HTTP/1.1\r\nHost: ok.test\r\n\r\n",
	) {
		f.Add([]byte(seed), uint8(len(seed)&0xff))
	}
	f.Fuzz(func(t *testing.T, stream []byte, early uint8) {
		split := int(early) % (len(stream) + 1)
		client := bytes.NewReader(stream[split:])
		opening, err := readOpening(client, bytes.NewReader(stream[:split]), target{"ok.test", httpsPort})
		if rest, _ := io.ReadAll(client); !bytes.Equal(slices.Concat(opening, rest), stream) {
			t.Fatalf("%q was passed on as %q and %q", stream, opening, rest)
		}
		// What a real server makes of the whole stream.
		server := tls.Server(recordedConn{Reader: bytes.NewReader(stream)}, &tls.Config{MinVersion: tls.VersionTLS12})
		_ = server.Handshake()
		name := server.ConnectionState().ServerName
		if meant := strings.EqualFold(name, "ok.test"); name != "" && meant != (err == nil) {
			t.Errorf("a hello for %q gives %v", name, err)
		}
		var payload []byte
		for rest := opening; len(rest) >= 5 && rest[0] == relay.TLSHandshake; {
			end := min(5+int(binary.BigEndian.Uint16(rest[3:])), len(rest))
			payload, rest = append(payload, rest[5:end]...), rest[end:]
		}
		if err == nil && len(stream) > 0 && !bytes.Contains(bytes.ToLower(payload), []byte("\x00\x00\x07ok.test")) {
			t.Errorf("%q passed without naming the host", stream)
		}
	})
}

func FuzzPermits(f *testing.F) {
	for _, seed := range fuzztest.Variants("/repos/a/b", "/repos/a%2Fb/..%2f", "/repos/%252e%252e/user", "/repos/a%3F/..;/user", `/repos/.%20\user`) {
		f.Add(seed)
	}
	permit, _ := ParsePermit("GET /repos/**")
	f.Fuzz(func(t *testing.T, escaped string) {
		if (Route{Allow: []Permit{permit}}).permits("GET", escaped) != nil {
			return
		}
		// A careless server decodes twice, drops parameters, and takes \ for /.
		for range 2 {
			escaped, _ = url.PathUnescape(escaped)
			reading := strings.NewReplacer(`\`, "/", ";", "", " ", "").Replace(escaped[:strings.IndexAny(escaped+"?", "?#\x00")])
			if escaped != "" && !strings.HasPrefix(path.Clean("/"+reading)+"/", "/repos/") {
				t.Errorf("%q leads out of /repos", escaped)
			}
		}
	})
}

func TestOversizedInput(t *testing.T) {
	for _, entry := range []string{strings.Repeat("a.", 127) + "a", strings.Repeat("ü", 1<<20), "https://" + strings.Repeat("a", 1<<20)} {
		if _, err := ParseRule(entry); !errors.Is(err, errNameLength) || len(err.Error()) > 400 {
			t.Errorf("an entry of %d bytes gives %.400v", len(entry), err)
		}
	}
	for name, tt := range map[string]struct {
		stream []byte
		want   error
	}{
		"a small hello":     {records(helloFor("ok.test"), 1), nil},
		"a long hello":      {records("\x01\x01\x00\x01"+strings.Repeat("a", 1<<20), 1000), reasonLongHello},
		"too many records":  {records("\x01\x00\xff\xff"+strings.Repeat("a", 1<<16), 1), reasonLongHello},
		"records with none": {bytes.Repeat([]byte{relay.TLSHandshake, 3, 1, 0, 0}, 1<<16), reasonNotTLS},
	} {
		opening, err := readOpening(bytes.NewReader(tt.stream), bytes.NewReader(nil), target{"ok.test", httpsPort})
		if !errors.Is(err, tt.want) || len(opening) > maxOpening {
			t.Errorf("%s: read %d bytes and got %v, want %v", name, len(opening), err, tt.want)
		}
	}
}

// A recordedConn plays a client's bytes to a server, and drops the answer.
type recordedConn struct {
	net.Conn
	io.Reader
}

func (c recordedConn) Read(p []byte) (int, error) { return c.Reader.Read(p) }
func (recordedConn) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
