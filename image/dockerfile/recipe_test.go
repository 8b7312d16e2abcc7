package dockerfile

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestLoadRefuses(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"FROM x\nRUN --network=host true", "Dockerfile:2: RUN --network=host would get past"},
		{"FROM x\nrun --net\\\nwork='host' true", ":2: RUN --network=host"},
		{"# escape=`\nFROM x\nRUN `\n --network=host true", ":3: RUN --network=host"},
		{"FROM x\nARG N=none\nRUN --network=$N true", ":3: RUN --network=$N"},
		{"FROM x\nRUN --security=insecure true", "access to the host"},
		{"FROM x\nRUN --device=gpu true", "access to the host"},
		{"FROM x\nRUN --mount=type=secret,id=a,required true", "no credentials"},
		{"FROM x\nRUN --mount=type=ssh,required=true true", "no credentials"},
		{"FROM x\nRUN --mount=target=/m,bind-propagation=shared true", "not supported"},
		{"FROM x\nRUN --mount=target=/m,source=../a true", "outside the build's context"},
		{"FROM x\nARG T=/m,source=/\nRUN --mount=target=$T true", "can't mount"},
		{"FROM oci-archive:/a.tar", ":1: image \"oci-archive:/a.tar\" would be read from the host"},
		{"ARG A=di\nFROM ${A}r:x", "host's files"},
		{"FROM x\nCOPY --from=docker-archive:a /a /a", "host's files"},
		{"FROM x\nCOPY --from=containers-storage:a $UNSET /a", "host's files"},
		{"FROM x\nRUN --mount=from=oci:a,target=/m true", "host's files"},
		{"FROM docker://x", "neither a stage nor"},
		{"FROM x\nCOPY --from=../x /a /a", "neither a stage nor"},
		{"FROM $UNSET", "name is empty"},
		{"FROM --platform=linux/s390x x", "builds only for"},
		{"FROM x\nADD https://example.test/r.git#main /r", "git repository"},
		{"FROM x\nADD git@example.test:r /r", "git repository"},
		{"FROM x\nADD file:///a /a", "can't download"},
		{"FROM x\nCOPY https://example.test/a /a", "can't read a URL"},
		{"FROM x\nCOPY a/../../b /b", "outside the build's context"},
		{"FROM x\nCOPY --parents a /a", "--parents is not supported"},
		{"FROM x AS a\nONBUILD RUN --network=host true\nFROM a", ":2: RUN --network=host"},
		{"FROM x\nINCLUDE y", "unknown instruction"},
		{"RUN true", "before the first FROM"},
		{"\xff\xfeF\x00", "UTF-16"},
		{"FROM x\nRUN " + strings.Repeat("x", maxLine), "longer than"},
	} {
		_, err := Load(project(tt.text))
		wantError(t, tt.text, err, tt.want)
		if own := new(Error); !errors.As(err, &own) || own.Hint() == "" {
			t.Errorf("%.80q: %v has no hint", tt.text, err)
		}
	}
}

func TestMalformed(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"", "no instructions"},
		{"FROM x\nRUN <<END\ntrue", ":2: unterminated heredoc"},
		{"FROM x AS a\nCOPY --from=a /a /a", ":2: the stage depends on itself"},
		{"FROM x\nCOPY --from=1 /a /a", "no stage 1"},
		{"FROM x\nCOPY a", "a source and a destination"},
		{"FROM x\nCOPY --chown='a --from=y' a /a", "invalid --chown"},
		{"FROM x\nCOPY --chmod=999 a /a", "invalid --chmod"},
		{"FROM x\nADD --checksum=md5:0 http://example.test/a /a", "invalid --checksum"},
		{"FROM x\nWORKDIR $UNSET", ":2: WORKDIR has an empty argument"},
		{"FROM x\nRUN --\x1bc true", "RUN --?c is not"},
		{"ARG a=a\n" + strings.Repeat("ARG a=$a$a\n", 64) + "FROM x", "too much text"},
		{"ARG a=" + strings.Repeat("a", 999) + "\nFROM ${a//?/${a//?/${a//?/$a}}}", "too much text"},
	} {
		_, err := bind(project(tt.text), Base{})
		wantError(t, tt.text, err, tt.want)
	}
}

func TestImages(t *testing.T) {
	const stages = "ARG V=1\nFROM a:$V AS one\nFROM dir:x AS unused\nFROM One AS two\nCOPY --from=b /x /x\nFROM scratch\nCOPY --from=2 /x /x\nRUN --mount=from=c,target=/c true"
	for _, tt := range []struct {
		text, target string
		args, want   []string
	}{
		{stages, "", nil, []string{"a:1", "b", "c"}},
		{stages, "ONE", []string{"V=2"}, []string{"a:2"}},
		{stages, "one", []string{"V", "VV=2"}, []string{"a:1"}},
		{"FROM a AS a\nCOPY --from=later /x /x\nFROM b AS later", "a", nil, []string{"a", "b"}},
		{"FROM --platform=$BUILDPLATFORM docker:27", "", nil, []string{"docker:27"}},
		{"FROM a\nRUN --mount=type=cache,from=b,target=/c true", "", nil, []string{"a"}},
		{"FROM a\nCOPY --from=b $FROM_IMAGE /x", "", nil, []string{"a", "b"}},
	} {
		source := project(tt.text)
		source.Target, source.Args = tt.target, tt.args
		recipe, err := Load(source)
		if err != nil {
			t.Errorf("%q: %v", tt.text, err)
		} else if got := recipe.Images(); !slices.Equal(got, tt.want) {
			t.Errorf("%q, target %q: images are %q, want %q", tt.text, tt.target, got, tt.want)
		}
	}
}

func TestBindChecksBases(t *testing.T) {
	recipe, err := Load(project("FROM x"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = recipe.Bind([]Base{{Ref: "y", ID: testID}})
	wantError(t, "another image", err, "not pinned")
	_, err = recipe.Bind([]Base{{Ref: "x", ID: "dir:x"}})
	wantError(t, "a name for an id", err, "malformed id")
	_, err = bind(project("FROM x\nCOPY $UP/a /a"), Base{Env: []string{"UP=.."}})
	wantError(t, "the image's variable", err, "outside the build's context")
}

func TestImageTriggers(t *testing.T) {
	for trigger, allowed := range map[string]bool{
		"RUN make -j2":                true,
		`run ["make"]`:                true,
		"ENV A=b":                     true,
		"RUN --network=host true":     false,
		"RUN \t--network=host true":   false,
		"RUN \u00a0--network=host x":  false,
		"RUN true\nADD http://x/y /y": false,
		`RUN true \`:                  false,
		"RUN cat <<END":               false,
		"ADD http://example.test/a /": false,
		"COPY . /app":                 false,
	} {
		if _, err := bind(project("FROM x"), Base{OnBuild: []string{trigger}}); (err == nil) != allowed {
			t.Errorf("ONBUILD %q: got %v, want allowed = %v", trigger, err, allowed)
		}
	}
}
