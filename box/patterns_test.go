//go:build linux

package box

import (
	"slices"
	"testing"
)

func TestPatternsEndUpRelativeToTheProject(t *testing.T) {
	h, _ := newTestHost(t)
	project := h.home + "/sh[o]p"
	write(t, project+"/.git/HEAD", "ref: refs/heads/main\n")
	write(t, project+"/web/file", "")
	write(t, h.configFile(), `{"hide": ["**/*.pem", "../other/", "~/data/*"]}`)
	c, err := Resolve(t.Context(), Options{Dir: project + "/web", Settings: Settings{Hide: []string{".env", "../a/./b", ".."}}})
	must(t, err)
	if want := []string{"**/*.pem", ".", h.home + "/data/*", h.home + "/other", "a/b", "web/.env"}; !slices.Equal(c.Settings.Hide, want) {
		t.Errorf("got %q, want %q", c.Settings.Hide, want)
	}
	_, err = Resolve(t.Context(), Options{Dir: project, Settings: Settings{Hide: []string{"[a"}}})
	wantProblem(t, err, "invalid path")
	_, err = Resolve(t.Context(), Options{Dir: project, Settings: Settings{Write: []string{"out"}}})
	wantProblem(t, err, "add --read-only")
}

func TestRepositoryCannotOpenAReadOnlyProject(t *testing.T) {
	h, project := newTestHost(t)
	writeCustomizations(t, project, `{"read_only": false, "write": ["src"], "upload": "2m", "hide": [".env"]}`)
	byFlag, err := Resolve(t.Context(), Options{Dir: project, Trust: new(true), Settings: Settings{ReadOnly: new(true), Upload: 1 << 20}})
	must(t, err)
	write(t, h.configFile(), `{"read_only": true, "upload": "1m"}`)
	byConfig, err := Resolve(t.Context(), Options{Dir: project})
	must(t, err)
	for _, s := range []Settings{byFlag.Settings, byConfig.Settings} {
		if !*s.ReadOnly || len(s.Write) > 0 || s.Upload != 1<<20 || len(s.Hide) != 1 {
			t.Errorf("got %+v", s)
		}
	}
	if got := spell(byConfig.Withheld); got != "[{write .} {upload 2m} {write src}]" {
		t.Errorf("it asks for %s", got)
	}
}
