package proxy

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// shouldRetry is the header by which the providers' clients learn that trying again is no use.
const shouldRetry = "X-Should-Retry"

// dropped are the box's own credentials, and the headers that make a server
// act on another method, path or host than the one that was checked.
var dropped = lazyRegexp(`(?i)^(authorization|cookie|(x-|x-goog-)?api-key|expect|upgrade|connection|te|` +
	`x-(http-)?method(-override)?|x-(original|rewrite|forwarded)-.*|x-host)$`)

// rewrite turns the box's request into the service's.
func (c *call) rewrite(pr *httputil.ProxyRequest) {
	out := pr.Out
	host, escaped := c.service.authority(c.service.scheme), c.service.path+c.path
	path, _ := url.PathUnescape(escaped)
	// ReverseProxy has taken out of the query what admitCall could not parse.
	out.URL = &url.URL{Scheme: c.service.scheme, Host: host, Path: path, RawPath: escaped, RawQuery: out.URL.RawQuery}
	out.Host, out.Trailer = host, nil
	// What Dial returns ends with this lease's owner, so no other request may take it over.
	out.Close = c.Dial != nil
	for key, values := range out.Header {
		name := strings.ReplaceAll(key, "_", "-") // the same to CGI and its heirs
		if dropped().MatchString(name) || strings.EqualFold(name, c.Header) || strings.Contains(strings.Join(values, " "), placeholderMark) {
			delete(out.Header, key)
		}
	}
	out.Header.Set("Accept-Encoding", "identity") // so that the answer can be scrubbed
	c.head = int64(len(out.Method)+len(out.URL.RequestURI())) + headerSize(out.Header)
	if c.Secret != "" {
		out.Header.Set(c.Header, c.Prefix+c.Secret)
	}
	if out.Body != nil {
		out.Body = watchedBody{countedBody{c.meter.body(out.Body), &c.count.sent}, &c.uploaded}
	}
}

type watchedBody struct {
	io.ReadCloser
	ended *atomic.Bool
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		b.ended.Store(true)
	}
	return n, err
}

// roundTrip returns an answer, or an error, that is fit for the box to see.
func (c *call) roundTrip(transport http.RoundTripper, out *http.Request) (*http.Response, error) {
	scrub := newScrubber(c.Secret)
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { c.count.sent.Add(c.head) }}
	resp, err := transport.RoundTrip(out.WithContext(httptrace.WithClientTrace(out.Context(), trace)))
	if err != nil {
		if text := scrub.text(err.Error()); text != err.Error() { // it quotes a malformed answer
			err = errors.New(text)
		}
		return nil, err
	}
	c.count.received.Add(headerSize(resp.Header))
	body, err := decoded(resp, countedBody{resp.Body, &c.count.received})
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	if resp.StatusCode == http.StatusUnauthorized {
		resp.Header.Set(shouldRetry, "false")
		if c.Secret != "" {
			c.Rejected()
		}
	}
	resp.Header.Del("Set-Cookie") // a session is as good as the secret
	scrub.header(resp.Header)
	c.relink(resp.Header, out)
	// A new value, since the transport adds the trailers to its own.
	return &http.Response{StatusCode: resp.StatusCode, Header: resp.Header, ContentLength: resp.ContentLength, Body: struct {
		io.Reader
		io.Closer
	}{scrub.reader(body, resp.ContentLength < 0), resp.Body}}, nil
}

// decoded undoes the compression of a server that was asked for none.
func decoded(resp *http.Response, body io.Reader) (io.Reader, error) {
	switch encoding := strings.ToLower(strings.Join(resp.Header.Values("Content-Encoding"), ",")); {
	case resp.StatusCode == http.StatusSwitchingProtocols:
		return nil, reasonUpgrade
	case encoding == "" || encoding == "identity" || resp.Body == http.NoBody:
		return body, nil
	case encoding == "gzip":
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		return gzip.NewReader(body)
	}
	return nil, errors.New("the answer has an encoding that can't be searched for the secret")
}

var linkTarget = lazyRegexp(`<[^>]*>`)

// relink keeps redirects and links within the service on the route.
func (c *call) relink(h http.Header, asked *http.Request) {
	if c.Hub {
		adoptHubLinks(h, c.URL)
	}
	for i, location := range h["Location"] {
		h["Location"][i] = c.inBox(location, asked)
	}
	for i, links := range h["Link"] {
		h["Link"][i] = linkTarget().ReplaceAllStringFunc(links, func(link string) string {
			return "<" + c.inBox(link[1:len(link)-1], asked) + ">"
		})
	}
}

// inBox leaves a relative reference relative, since hf follows only those with its token.
func (c *call) inBox(reference string, asked *http.Request) string {
	ref, err := url.Parse(reference)
	if err != nil {
		return reference
	}
	u := asked.URL.ResolveReference(ref)
	rest, ok := c.service.below(u)
	// A team's server may keep its files on its own host, where the route would refuse them.
	ok = ok && (!c.Hub || c.permits(asked.Method, rest) == nil)
	if !ok && ref.IsAbs() {
		return reference
	} else if !ok {
		return u.String()
	}
	tail := url.URL{RawQuery: u.RawQuery, Fragment: u.Fragment, RawFragment: u.RawFragment}
	path := "/" + c.Name + rest + tail.String()
	if ref.Host == "" {
		return path
	}
	return "http://" + c.self.String() + path
}
