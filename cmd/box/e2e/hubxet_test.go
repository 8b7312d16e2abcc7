//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// xetToken is what the Hub issues for reading from its storage.
const xetToken = "issued-for-reading"

func (h mockHub) readToken(w http.ResponseWriter, _ *http.Request) {
	expires := time.Now().Add(time.Hour).Unix()
	w.Header().Set("X-Xet-Cas-Url", h.storage)
	w.Header().Set("X-Xet-Access-Token", xetToken)
	w.Header().Set("X-Xet-Token-Expiration", strconv.FormatInt(expires, 10))
	_, _ = fmt.Fprintf(w, `{"casUrl": %q, "accessToken": %q, "exp": %d}`, h.storage, xetToken, expires)
}

// storageHandler serves plain files, and shard.xet as one uncompressed chunk of one Xet block.
func (h mockHub) storageHandler() http.Handler {
	content, hash := hubContent("shard.xet"), hubHash("shard.xet")
	// A version, the stored size in three bytes, the compression, and the full size.
	size := byte(len(content)) //nolint:gosec // one short line
	block := append([]byte{0, size, 0, 0, 0, size, 0, 0}, content...)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /files/{file...}", func(w http.ResponseWriter, r *http.Request) { serveHubFile(w, r.PathValue("file")) })
	mux.HandleFunc("GET /block", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(block))
	})
	mux.HandleFunc("GET /v2/reconstructions/"+hash, func(w http.ResponseWriter, r *http.Request) {
		switch wanted := r.Header.Get("Range"); {
		case r.Header.Get("Authorization") != "Bearer "+xetToken:
			w.WriteHeader(http.StatusUnauthorized)
		case wanted != "" && !strings.HasPrefix(wanted, "bytes=0-"):
			w.WriteHeader(http.StatusRequestedRangeNotSatisfiable)
		default:
			_, _ = fmt.Fprintf(w, `{
				"offset_into_first_range": 0,
				"terms": [{"hash": %[1]q, "unpacked_length": %[2]d, "range": {"start": 0, "end": 1}}],
				"xorbs": {%[1]q: [{"url": %[3]q, "ranges": [{"chunks": {"start": 0, "end": 1}, "bytes": {"start": 0, "end": %[4]d}}]}]}
			}`, hash, size, h.storage+"/block", len(block)-1)
		}
	})
	return mux
}
