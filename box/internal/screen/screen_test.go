package screen

import (
	"errors"
	"testing"
)

func TestCheck(t *testing.T) {
	for script, want := range map[string]string{
		`ls -l | grep rm && echo "rm -rf /" >notes`: "",
		`git rm x; npm run kill; ./rm.sh`:           "",
		`timeout 5 grep curl file`:                  "",
		`env A=1 "$HOME"/bin/tool rm`:               "",
		`bash --version; timeout "$T" true`:         "",
		`command -v curl`:                           "",
		`bash -eo pipefail build.sh`:                "",
		`find . -name rm -exec grep rm {} +`:        "",
		"cat <<E >/dev/null\nrm x\nE":               "",

		`make && rm -rf build`:                   "delete",
		`/bin/r'm' x`:                            "delete",
		`\rm x`:                                  "delete",
		`echo $(unlink x)`:                       "delete",
		`f() { for i in a; do rmdir $i; done; }`: "delete",
		`trap "rm -rf $dir" EXIT`:                "delete",
		`xargs --max-args 1 --delimiter x rm`:    "delete",
		`find . -delete`:                         "delete",
		`find . -execdir rm {} \;`:               "delete",
		`ls | xargs -I {} -n 1 rm {}`:            "delete",
		`env -u A B=1 nice -n 5 rm x`:            "delete",
		`bash -o pipefail -lc "sh -c 'rm x'"`:    "delete",
		`mkfs.ext4 x`:                            "disk",
		`echo >/dev/sda`:                         "disk",
		`A=1 sudo ls`:                            "privilege",
		`timeout -s KILL 5s curl a.test`:         "network",
		`cat </dev/tcp/a.test/80`:                "network",
		`kill -9 1`:                              "kill",
		`eval "$x"`:                              "eval",
		`. ./env`:                                "eval",
		`$cmd x`:                                 "eval",
		`cat x | sh`:                             "eval",
		`sh -c "$x"`:                             "eval",
		`echo "`:                                 "syntax",
	} {
		if got, _ := errors.AsType[Refusal](Check([]string{"sh", "-c", script})); got.Rule != want {
			t.Errorf("%s breaks the rule %q, want %q", script, got.Rule, want)
		}
	}
}
