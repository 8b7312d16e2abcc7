package dockerfile

import (
	"regexp"
	"strings"
	"testing"
)

// safeLine is the whole language that an engine is ever given.
var safeLine = regexp.MustCompile(strings.NewReplacer("ORIGIN", `(`+testID+`|box-stage-\d+)`, "PATH", `[\w./@+~=,-]+`).Replace(
	`^(FROM (ORIGIN|scratch) AS box-stage-\d+` +
		`|RUN( --network=none| --mount=type=tmpfs,target=PATH| --mount=type=bind,(from=ORIGIN,source=/|source=context)(PATH)?,target=PATH,r[ow])* \[".*"\]` +
		`|(COPY|ADD)( --chown=\S+)?( --chmod=\d+)? \["'?(context|extra).*"\]` +
		`|COPY --from=ORIGIN( --chown=\S+)?( --chmod=\S+)? \["'?/.*"\]` +
		`|(ARG|ENV|LABEL|USER|WORKDIR|STOPSIGNAL|EXPOSE|VOLUME|CMD|ENTRYPOINT) [^-].*)$`))

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"ARG V=1\nFROM x:$V AS a\nONBUILD COPY --chmod=+x a b /\nFROM a\nCOPY --from=0 --chown=1 /a /b",
		"# escape=`\nFROM x\nENV A=\"b `\" c\" B='\\'\nWORKDIR ${A//b/c}\nLABEL \"a b\"=c\nUSER u",
		"FROM x\nRUN --mount=type=bind,from=y,src=/s,dst=/d --network=none cat <<A\n$b\nA\nCMD a\nVOLUME /v",
		"FROM x\nADD http://example.test/a [\"a\"] /d/\nCOPY <<-\"F\" /f\n\ttext\n\tF\nEXPOSE 80\nSHELL [\"a\"]",
	} {
		f.Add(seed, "V=2")
	}
	f.Fuzz(func(t *testing.T, text, arg string) {
		source := project(text)
		source.Args = []string{arg}
		build, err := bind(source, Base{Env: []string{arg}})
		if err != nil {
			if message := err.Error(); !strings.HasPrefix(message, "Dockerfile") || message != printable(message) {
				t.Errorf("the error %q lacks a place, or is not safe to print", message)
			}
			return
		}
		canonical := build.plan.render(Packing{}, func(input) bool { return true })
		lines := strings.Split(strings.TrimSuffix(canonical, "\n"), "\n")
		list, _, err := parse(Name, canonical)
		if err != nil || len(list) != len(lines) {
			t.Fatalf("%q parses as %d instructions, error %v", canonical, len(list), err)
		}
		for i, in := range list {
			if !safeLine.MatchString(lines[i]) || len(in.heredocs) > 0 {
				t.Errorf("wrote %q", lines[i])
			}
			if in.json != strings.HasSuffix(lines[i], "]") {
				t.Errorf("%q is not read as a list", lines[i])
			}
		}
	})
}
