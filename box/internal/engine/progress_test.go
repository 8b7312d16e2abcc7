//go:build linux

package engine

import (
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func protoField(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

func traceOf(status string) string {
	return fmt.Sprintf(`{"id": %q, "aux": %q}`, buildKitTraceID, base64.StdEncoding.EncodeToString([]byte(status)))
}

func TestFollow(t *testing.T) {
	long := strings.Repeat("x", maxLineBytes+1)
	step := protoField(vertexDigest, "1") + protoField(vertexName, "RUN a")
	waiting, started := traceOf(protoField(statusVertexes, step)), traceOf(protoField(statusVertexes, step, protoField(vertexStarted)))
	for _, tt := range []struct {
		name, stream string
		want         []string
		err          string
	}{
		{"pieces", `{"stream": "a"} {"stream": "b\n\nc\rd"}`, []string{"ab", "c", "d"}, "<nil>"},
		{"stderr", `{"stream": "\u001b[91ma\n\u001b[0m"}`, []string{"a"}, "<nil>"},
		{"an endless line", `{"stream": "` + long + `"} {"stream": "y"}`, []string{long, "y"}, "<nil>"},
		{"a pull", `{"stream": "a"} {"status": "Waiting", "id": "f00"}`, []string{"a", "Waiting f00"}, "<nil>"},
		{"an image's id", `{"aux": {"ID": "sha256:f00"}}`, nil, "<nil>"},
		{"a failure", `{"stream": "a"} {"error": "no\n"} {"stream": "b"}`, []string{"a"}, "no"},
		{"only a detail", `{"errorDetail": {"message": "no"}}`, nil, "no"},
		{"cut short", `{"stream": "a`, nil, "unexpected EOF"},
		{"BuildKit, waiting", waiting, nil, "<nil>"},
		{"BuildKit", started + traceOf(protoField(statusLogs, protoField(logText, "b\n"))) + started, []string{"RUN a", "b"}, "<nil>"},
		{"BuildKit, damaged", traceOf("\x0a\x7f") + started, []string{"RUN a"}, "<nil>"},
	} {
		var got []string
		err := follow(io.NopCloser(strings.NewReader(tt.stream)), func(line string) { got = append(got, line) })
		if !slices.Equal(got, tt.want) || fmt.Sprint(err) != tt.err {
			t.Errorf("%s: got %q, %v; want %q, %s", tt.name, got, err, tt.want, tt.err)
		}
	}
}
