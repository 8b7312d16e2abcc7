package feature

import (
	"fmt"
	"strings"
	"testing"
)

func TestOrder(t *testing.T) {
	files := project(
		localFeature{"a", `{}`}, localFeature{"B", `{}`}, localFeature{"c", `{"options": {"n": {"default": 1}}}`},
		localFeature{"a-needs-c", `{"dependsOn": {"./c": {"n": 1}}}`},
		localFeature{"a-needs-c2", `{"dependsOn": {"./c": {"n": 2}}}`},
		localFeature{"a-after-c", `{"installsAfter": ["./c", "./a-after-c", "nonsense!"]}`},
		localFeature{"hen", `{"dependsOn": {"./egg": {}}}`}, localFeature{"egg", `{"installsAfter": ["./hen"]}`},
		localFeature{"cook", `{"dependsOn": {"./hen": {}}}`},
		localFeature{"lost", `{"dependsOn": {"./absent": {}}}`})
	for _, tt := range []struct{ name, features, override, want, err string }{
		{"by name", "./c ./B ./a", "", "./a ./B ./c", ""},
		{"one folder, twice", "./a ./c/../a", "", "./a", ""},
		{"a dependency is added", "./a-needs-c", "", "./c ./a-needs-c", ""},
		{"a default is the same option", "./c ./a-needs-c", "", "./c ./a-needs-c", ""},
		{"other options install again", "./c ./a-needs-c2", "", "./c ./c ./a-needs-c2", ""},
		{"installsAfter orders", "./a-after-c ./c", "", "./c ./a-after-c", ""},
		{"installsAfter adds nothing", "./a-after-c ./B", "", "./a-after-c ./B", ""},
		{"override", "./a ./B ./c", "./c ./absent ./B", "./c ./B ./a", ""},
		{"override yields to a dependency", "./a-needs-c ./B", "./a-needs-c", "./B ./c ./a-needs-c", ""},
		{"circle", "./cook", "", "", `order: "./hen" after "./egg" after "./hen"`},
		{"half a circle", "./egg", "", "./egg", ""},
		{"missing", "./lost", "", "", `feature "./lost": it depends on feature "./absent"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := Store{}.Resolve(t.Context(), Request{Project: files, Features: wanted(strings.Fields(tt.features)...), Order: strings.Fields(tt.override)})
			if wantError(t, err, tt.err); refs(got) != tt.want {
				t.Errorf("got %q, want %q", refs(got), tt.want)
			}
		})
	}
}

func TestDependenciesAreBounded(t *testing.T) {
	var chain []localFeature
	for i := range maxFeatures + 1 {
		chain = append(chain, localFeature{fmt.Sprint(i), fmt.Sprintf(`{"dependsOn": {"./%d": {}}}`, i+1)})
	}
	_, err := Store{}.Resolve(t.Context(), Request{Project: project(chain...), Features: wanted("./0")})
	if wantError(t, err, "more than 100 Features"); len(fmt.Sprint(err)) > 200 {
		t.Errorf("the error names the whole chain: %v", err)
	}
}
