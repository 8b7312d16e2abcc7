package image

import (
	"regexp"
	"testing"
)

func TestBaseTag(t *testing.T) {
	tag := BaseTag()
	if !regexp.MustCompile(`^localhost/box-base:[0-9a-f]{12}$`).MatchString(tag) {
		t.Errorf("BaseTag() = %q", tag)
	}
	clear(Containerfile())
	if BaseTag() != tag {
		t.Error("a caller changed the recipe")
	}
}

func TestContainerfile(t *testing.T) {
	for _, tt := range []struct {
		pattern string
		want    bool
	}{
		{`^ARG BASE_IMAGE=\S+$`, true},
		{`^ARG NODE_IMAGE=\S+$`, true},
		{`^ARG UV_IMAGE=\S+$`, true},
		{`^ARG BUN_IMAGE=\S+$`, true},
		{`^ARG PACKAGES="[a-z0-9 -]+"$`, true},
		{`^FROM [^$]`, false},    // a stand-in could not replace it
		{`<<|--mount`, false},    // older builders refuse these
		{`^ADD |https?:`, false}, // only apt downloads
	} {
		if got := regexp.MustCompile("(?m)" + tt.pattern).Match(Containerfile()); got != tt.want {
			t.Errorf("Containerfile matches %s: %v, want %v", tt.pattern, got, tt.want)
		}
	}
}
