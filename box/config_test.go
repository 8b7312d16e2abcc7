//go:build linux

package box

import (
	"fmt"
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

func TestWhoseImage(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, h.ConfigFile(), `{"image": "mine"}`)
	for _, tt := range []struct{ file, env, want string }{
		{`{}`, "", "mine"},
		{`{"image": "theirs"}`, "", "theirs"},
		{`{"image": "theirs"}`, "chosen", "chosen"},
		{`{"dockerFile": "Dockerfile"}`, "", "Dockerfile [{build "},
	} {
		boxtest.Write(t, project+"/.devcontainer.json", tt.file)
		boxtest.Write(t, project+"/Dockerfile", "FROM a\nRUN --network=host true\n")
		t.Setenv("BOX_IMAGE", tt.env)
		c, err := Resolve(t.Context(), Options{Dir: project})
		if got := fmt.Sprint(c.Image, c.Dockerfile, " ", c.Unsupported); err != nil || !strings.HasPrefix(got, tt.want) {
			t.Errorf("%s gives %s, %v; want %s", tt.file, got, err, tt.want)
		}
	}
}
