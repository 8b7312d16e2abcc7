//go:build linux

package engine

import (
	"archive/tar"
	"bytes"
	"io"
	"slices"
	"testing"
)

// archiveOf takes each file's name and then its text.
func archiveOf(t *testing.T, files ...string) *bytes.Buffer {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for file := range slices.Chunk(files, 2) {
		if err := w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}); err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(w, file[1])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return &archive
}

func TestWithLabels(t *testing.T) {
	labels := []string{`a={"b": "${c:d} it's \n"}`, "e="}
	const line = `LABEL 'a'='{"b": "${c:d} it'"'"'s \n"}' 'e'=''` + "\n"
	for _, tt := range []struct{ dockerfile, want string }{
		{"RUN a", "RUN a\n"},
		{"RUN a\n", "RUN a\n\n"},
		{`RUN a \`, "RUN a \n"},
		{"RUN a \\ \r\n\n  # b\n", "RUN a \n"},
		{"RUN a \\\n b\n", "RUN a \\\n b\n\n"},
		{`RUN a \# b`, "RUN a \\# b\n"},
	} {
		if got := withLabels(tt.dockerfile, labels); got != tt.want+line {
			t.Errorf("withLabels(%q) = %q, want %q", tt.dockerfile, got, tt.want+line)
		}
	}
}

func TestLabelledContext(t *testing.T) {
	for _, tt := range []struct {
		name   string
		labels []string
		want   string
	}{
		{"./D", []string{"a=b"}, "FROM x\nLABEL 'a'='b'\n"},
		{"D", nil, "FROM x"},
	} {
		job := BuildJob{Dockerfile: "D", Labels: tt.labels, Context: archiveOf(t, "sub/D", "one", tt.name, "FROM x", "E", "two")}
		got, err := io.ReadAll(job.labelledContext(func(err error) { t.Error(err) }))
		if want := archiveOf(t, "sub/D", "one", tt.name, tt.want, "E", "two"); err != nil || !bytes.Equal(got, want.Bytes()) {
			t.Errorf("with %q, got %q, %v", tt.labels, bytes.ReplaceAll(got, []byte{0}, nil), err)
		}
	}

	var told error
	job := BuildJob{Dockerfile: "D", Context: archiveOf(t, "sub/D", "")}
	if _, err := io.ReadAll(job.labelledContext(func(err error) { told = err })); err == nil || told == nil {
		t.Errorf("with no Dockerfile, got %v and was told %v", err, told)
	}
}
