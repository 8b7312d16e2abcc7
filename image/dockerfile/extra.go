package dockerfile

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
)

const maxDownload = 8 << 30

// An extraFile is a file that is not in the context: a heredoc or a download.
type extraFile struct {
	at position
	// name is the file's base name at first. copyExtra changes it to the file's path in the archive.
	name     string
	mode     fs.FileMode
	text     string
	url      *url.URL
	checksum string
}

func (s *stage) inline(name, text string, expand bool) (made *extraFile, err error) {
	if expand {
		text, err = s.scope.expandText(text)
	} else {
		err = s.scope.spend(len(text))
	}
	return &extraFile{name: name, mode: 0o644, text: text}, err
}

var (
	urlScheme = lazyRegexp(`^[A-Za-z][\w+.-]*://`)
	gitSource = lazyRegexp(`^(?i:git://|ssh://|git\+|[\w.-]+@[\w.-]+:|https?://[^?#]*\.git/?([?#]|$))`)
	checksum  = lazyRegexp(`^(|sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$`)
)

// download returns the file for an ADD of a URL, or nil if source is a path.
func (t transfer) download(source string) (*extraFile, error) {
	switch {
	case t.keyword == "ADD" && gitSource().MatchString(source):
		return nil, refuse("use RUN git clone with an https address", "ADD of a git repository would clone it on the host, past the proxy")
	case !urlScheme().MatchString(source):
		return nil, nil
	case t.keyword != "ADD":
		return nil, refuse("use ADD", "COPY can't read a URL")
	case !checksum().MatchString(t.checksum):
		return nil, fmt.Errorf("invalid --checksum=%.200q: want sha256:, sha384: or sha512: and the digest in hex", t.checksum)
	}
	address, err := url.Parse(source)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, refuse("use an http or https address", "ADD can't download %.200q", source)
	}
	return &extraFile{name: address.Path, mode: 0o600, url: address, checksum: t.checksum}, nil
}

// copyExtra always writes COPY, because ADD would unpack a downloaded archive.
func (s *stage) copyExtra(t transfer, file extraFile) error {
	folder := fmt.Sprintf("extra/%d/", len(s.eval.plan.extras))
	base := path.Base(path.Join("/", file.name))
	if base == "/" || strings.ContainsRune(base, 0) {
		base = "__unnamed__" // as BuildKit calls it
	}
	file.at, file.name, file.mode = s.at, folder+base, t.chmod.apply(file.mode)
	s.eval.plan.extras = append(s.eval.plan.extras, file)
	if !bareWord().MatchString(base) {
		base = "*" // the name could be read as a pattern, and the folder holds nothing else
	}
	return s.emit(step{text: s.copyPrefix("COPY", t) + " " + jsonList([]string{folder + base, quote(t.dest)})})
}

// fetch writes a download to w and checks it.
func (x extraFile) fetch(ctx context.Context, w io.Writer, p Packing) (int64, error) {
	if p.Fetch == nil {
		return 0, errors.New("this build can't download")
	}
	body, err := p.Fetch(ctx, x.url.String())
	if err != nil {
		return 0, fmt.Errorf("downloading %s: %w", x.url.Redacted(), err)
	}
	defer body.Close()
	algorithm, _, _ := strings.Cut(x.checksum, ":")
	sum := newHash(algorithm)
	size, err := io.Copy(io.MultiWriter(w, sum), io.LimitReader(body, maxDownload+1))
	got := algorithm + ":" + hex.EncodeToString(sum.Sum(nil))
	switch {
	case err != nil:
		return 0, fmt.Errorf("downloading %s: %w", x.url.Redacted(), err)
	case size > maxDownload:
		return 0, refuse("download it in a RUN step", "%s is larger than %d GiB", x.url.Redacted(), maxDownload>>30)
	case x.checksum != "" && got != x.checksum:
		return 0, refuse("if the file was meant to change, update --checksum", "%s has the checksum %s, not %s", x.url.Redacted(), got, x.checksum)
	}
	return size, nil
}

func newHash(algorithm string) hash.Hash {
	switch algorithm {
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	}
	return sha256.New()
}
