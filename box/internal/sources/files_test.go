package sources

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

//nolint:gosec // The passwords are made up.
func TestFiles(t *testing.T) {
	type files = map[string]string
	for _, tt := range []struct {
		name  string
		read  func(fs.FS) Sources
		files files
		want  string
	}{
		{"apk without files", readApk, nil, ""},
		{"apk 2", readApk, files{"etc/apk/repositories": `https://a.test/alpine/v3.22/main
#https://off.test/alpine/edge/main
# see https://off.test/

@testing http://ann:secret@b.test:8080/testing
/srv/packages
`}, "http://b.test:8080 https://a.test"},
		{"apk 3", readApk, files{
			"etc/apk/repositories":          "set -default mirror=https://a.test/alpine\nset unused=https://off.test\n",
			"etc/apk/repositories.d/a.list": "v3 @edge ${mirror}/${release} main community\nndx https://b.test/${APK_ARCH}/index.adb\nv2 https://${unknown}.test/\n",
			"etc/apk/repositories.d/a.bak":  "https://off.test/\n",
		}, "https://a.test https://b.test"},

		{"dnf without files", readDnf, nil, ""},
		{"dnf's lists of URLs", readDnf, files{"etc/yum.repos.d/a.repo": `[a]
name = See https://off.test/
baseurl = https://a.test/$releasever/${basearch}/,https://ann:pa$$word@b.test/
# https://off.test/
	http://c.test:8080
gpgkey=file:///etc/pki/key
  https://keys.test/key
proxy=http://off.test:3128
#baseurl=https://off.test/

[a-source]
baseurl=https://off.test/
enabled=False
`}, "http://c.test:8080 https://a.test https://b.test https://keys.test"},
		{"dnf's mirror lists", readDnf, files{"etc/yum.repos.d/a.repo": `[placeholder]
#baseurl=http://download.example/pub/$releasever/
metalink=https://a.test/metalink?repo=a-$releasever&arch=$basearch
[suggested]
mirrorlist=https://b.test/list
# baseurl=https://c.test/$contentdir/
`}, "https://a.test https://b.test https://c.test"},
		{"dnf's variables", readDnf, files{
			"etc/dnf/vars/region": "-eu\n", "etc/dnf/vars/domain": "a.test\n", "etc/dnf/vars/empty": "", "etc/yum/vars/domain": "off.test\n",
			"etc/yum.repos.d/a.repo": "[a]\nbaseurl=https://yum$region$empty.${domain}/x https://$unknown.test/\n",
		}, "https://yum-eu.a.test"},
		{"dnf's own file", readDnf, files{
			"etc/dnf/dnf.conf":       "[main]\nreposdir=/srv/repos, /none\n[a]\nbaseurl=https://a.test/\n",
			"srv/repos/b.repo":       "[b]\nbaseurl=https://b.test/\n",
			"etc/yum.repos.d/c.repo": "[c]\nbaseurl=https://off.test/\n",
		}, "https://a.test https://b.test"},
		{"dnf 5's overrides", readDnf, files{
			"usr/share/dnf5/repos.d/a.repo":    "[a]\nbaseurl=https://a.test/\nenabled=0\n[b-debug]\nbaseurl=https://off.test/\n",
			"etc/dnf/repos.override.d/99.repo": "[a]\nenabled=1\n[*-debug]\nenabled=0\n",
		}, "https://a.test"},
	} {
		root := fstest.MapFS{}
		for name, text := range tt.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := strings.Join(slices.Sorted(slices.Values(tt.read(root).URLs)), " "); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
