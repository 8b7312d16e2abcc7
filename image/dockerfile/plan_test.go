package dockerfile

import (
	"slices"
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	base := Base{Env: []string{"HOME=/home/u", "V=image"}}
	for _, tt := range []struct{ body, want string }{
		{`RUN a && b >"$c"`, `RUN ["/bin/sh", "-c", "a && b >\"$c\""]`},
		{"SHELL [\"bash\", \"-c\"]\nRUN a\nCMD b", "RUN [\"bash\", \"-c\", \"a\"]\nCMD [\"bash\", \"-c\", \"b\"]"},
		{"ENTRYPOINT []", "ENTRYPOINT []"},
		{"RUN <<-END\n\ta\n\tb\n\tEND", `RUN ["/bin/sh", "-c", "a\nb\n"]`},
		{"RUN cat <<END >f\n$a\nEND", `RUN ["/bin/sh", "-c", "cat \u003c<END >f\n$a\nEND"]`},
		{"RUN --mount=type=cache,target=/c --mount=type=secret,id=a,required=false --network=default [\"a\"]", `RUN ["a"]`},
		{"WORKDIR /w\nRUN --mount=src=a,dst=a [\"a\"]", "WORKDIR /w\nRUN --mount=type=bind,source=context/a,target=/w/a,ro [\"a\"]"},
		{"ARG GIVEN=no\nARG G OTHER=$G UNSET", "ARG GIVEN='it'\"'\"'s $x'\nARG G=global\nARG OTHER=global"},
		{"ARG A=1 # or A=2", "ARG A=1"},
		{"WORKDIR /w\nRUN --mount=rw [\"a\"]", "WORKDIR /w\nRUN --mount=type=bind,source=context,target=/w,rw [\"a\"]"},
		{"ENV A=$G$GIVEN", "ENV A=''"},
		{"ARG V=arg\nRUN [\"a\"]\nENV V=$V\nRUN [\"a\"]", "RUN [\"env\", \"V=arg\", \"a\"]\nENV V=arg\nRUN [\"a\"]"},
		{"ARG LINES\nRUN [\"a\"]", `RUN ["env", "LINES=1\nFROM y", "a"]`},
		{"ENV V=new OLD=$V P=${HOME#/home/}", "ENV V=new OLD=image P=u"},
		{"ENV PATH /x:$PATH", "ENV PATH=/x:" + defaultPath},
		{"ARG http_proxy\nENV HTTPS_PROXY=$http_proxy my_proxy=1", "ENV my_proxy=1"},
		{"WORKDIR $HOME\nUSER \\--x", "WORKDIR /home/u\nUSER '--x'"},
		{"VOLUME /v\nEXPOSE 80 53/udp\nHEALTHCHECK CMD a\nONBUILD ADD http://x/y /", "EXPOSE 80 53/udp\nVOLUME [\"/v\"]"},
		{"COPY --link --chown=1:2 /a none* b $HOME", `COPY --chown=1:2 ["context/a", "context/b", "/home/u/"]`},
		{"COPY none* /x/\nADD . .", `ADD ["context", "./"]`},
		{`COPY --from=y ["../a b", "/$V"]`, `COPY --from=ID ["'/a b'", "/image"]`},
	} {
		source := project("# syntax=other/frontend\nARG G=global\nFROM x\n" + tt.body)
		source.Args = []string{"GIVEN=it's $x", "http_proxy=http://proxy.test", "LINES=1\nFROM y"}
		got, _ := unpack(t, mustBind(t, source, base), Packing{Builder: Podman5})
		if want := "FROM ID AS box-stage-0\n" + tt.want + "\n"; got != want {
			t.Errorf("%q became\n%swant\n%s", tt.body, got, want)
		}
	}
}

func TestStages(t *testing.T) {
	build := mustBind(t, project(`FROM x AS parent
ARG A=1
ONBUILD COPY a /$A
FROM y AS unused
FROM z AS tools
WORKDIR $TRIGGERED
FROM parent
COPY --from=tools /t /t
RUN true`), Base{OnBuild: []string{"ENV TRIGGERED=/yes"}, Shell: []string{"ash", "-c"}})
	const want = `FROM ID AS box-stage-0
LABEL k='v w'
ARG A=1
FROM ID AS box-stage-1
LABEL k='v w'
WORKDIR /yes
FROM box-stage-0 AS box-stage-2
LABEL k='v w'
ARG A=1
COPY ["context/a", "/1"]
COPY --from=box-stage-1 ["/t", "/t"]
RUN ["ash", "-c", "true"]
`
	if got, _ := unpack(t, build, Packing{Label: "k=v w"}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got, _ := unpack(t, build, Packing{Builder: BuildKit}); !strings.HasPrefix(got, "FROM x AS") {
		t.Errorf("BuildKit got\n%swant images by name", got)
	}
}

func TestMissing(t *testing.T) {
	for body, want := range map[string][]Builder{
		"RUN --mount=type=cache,target=/m true":       nil,
		"COPY --chmod=755 a /a":                       nil,
		"COPY --chmod=4755 a /a":                      {DockerClassic},
		"RUN --mount=target=/m true":                  {DockerClassic},
		"RUN --mount=type=tmpfs,target=/m true":       {DockerClassic},
		"RUN --mount=from=y,target=/m true":           {DockerClassic},
		"RUN --mount=from=y,source=/s,target=/m true": {DockerClassic, Podman4},
		"RUN --mount=target=/m,rw true":               {DockerClassic, Podman4},
		"RUN --network=none true":                     {DockerClassic, Podman4},
		"COPY --from=y --chmod=755 /a /a":             {DockerClassic},
		"COPY --from=y --chmod=+x /a /a":              {DockerClassic, Podman4, Podman5},
	} {
		build := mustBind(t, project("FROM x\n"+body), Base{})
		for builder := range BuildKit + 1 {
			missing := build.Missing(builder)
			if len(missing) > 0 != slices.Contains(want, builder) {
				t.Errorf("%q: builder %d lacks %q", body, builder, missing)
			}
			if len(missing) > 0 {
				wantError(t, body, build.Archive(t.Context(), new(strings.Builder), Packing{Builder: builder}), "(Dockerfile:2)")
			}
		}
	}
}
