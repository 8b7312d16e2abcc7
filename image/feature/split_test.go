package feature

import (
	"fmt"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	features := resolve(t, Store{}, Request{Features: wanted("./a", "./b"), Project: project(
		localFeature{"a", `{"postCreateCommand": "one"}`}, localFeature{"b", `{"postCreateCommand": "two"}`})})
	for _, tt := range []struct {
		layers Layers
		want   string
	}{
		{Layers{}, ""},
		{Layers{Adopt: true}, "[]  true;"},
		{Layers{Packages: []string{"jq"}}, "[jq]  false;"},
		{Layers{Packages: []string{"jq"}, Features: features, Adopt: true, BaseMetadata: `{"remoteUser": "dev"}`}, "[jq]  false;[] ./a false;[] ./b true;"},
	} {
		var got strings.Builder
		metadata := tt.layers.Metadata()
		for _, build := range tt.layers.Split() {
			fmt.Fprintf(&got, "%v %s %v;", build.Packages, refs(build.Features), build.Adopt)
			metadata = build.Metadata()
		}
		if got.String() != tt.want || metadata != tt.layers.Metadata() {
			t.Errorf("got %q with %s, want %q with %s", &got, metadata, tt.want, tt.layers.Metadata())
		}
	}
}

func TestHasPlainUsers(t *testing.T) {
	for user, want := range map[string]bool{"vscode": true, "1000:1000": true, "root -c id": false, "$(id)": false, "-c": false} {
		if (Layers{RemoteUser: user}).HasPlainUsers() != want || (Layers{ContainerUser: user}).HasPlainUsers() != want {
			t.Errorf("%q: want %v", user, want)
		}
	}
}
