//go:build linux

package box

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestParseSize(t *testing.T) {
	for in, want := range map[string]string{
		"512m": "512m", "16 GB": "16g", "1.5G": "1536m", "2GiB": "2g", "1024k": "1m", "1000": "1000",
		"": "", "g": "", "-1g": "", "0": "", "1,5g": "", "lots": "", "NaN": "", "Inf": "", "1e30": "", "1gm": "",
	} {
		size, err := parseSize(in)
		if want == "" {
			wantProblem(t, err, "512m")
		} else if size.String() != want {
			t.Errorf("parseSize(%q) = %v, %v; want %s", in, size, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for want, s := range map[string]Settings{
		"podman or docker":  {Engine: "lxc"},
		"locked, dev":       {Network: "none"},
		"with a unit":       {Memory: 512},
		"process limit":     {Pids: -1},
		"CPU limit NaN":     {CPUs: math.NaN()},
		"--image host":      {Image: "oci-archive:/etc/x"},
		"--network open":    {Domains: []string{"*"}},
		"inside the box":    {Domains: []string{"localhost:3000"}},
		"start the path":    {Mounts: []string{"data"}},
		`invalid host "a b`: {Domains: []string{"a b"}},
	} {
		_, err := s.normalized("", "/home/u")
		wantProblem(t, err, want)
	}
}

func TestNames(t *testing.T) {
	for name, ok := range map[string]bool{
		"shop-1": true, "A_b": true, "proxy": true,
		"": false, "-a": false, ".new": false, "a.b": false, "a/b": false, "a b": false, "é": false, "a-proxy": false, strings.Repeat("a", 61): false,
	} {
		if err := checkName(name); (err == nil) != ok {
			t.Errorf("checkName(%q) = %v", name, err)
		}
	}
	for project, want := range map[string]string{"/a/Shop": "shop-", "/a/my.app (2)": "my-app-2-", "/a/项目": "project-", "/a/_x": "x-"} {
		if got := namePrefix(project); got != want || checkName(got+"1") != nil {
			t.Errorf("namePrefix(%q) = %q, want %q", project, got, want)
		}
	}
}

func TestConfigFileAsEditorsSaveIt(t *testing.T) {
	h, _ := newTestHost(t)
	const text = "{\n// mine\n\"memory\": \"2 GB\", \"domains\": [\"HTTPS://Example.com/x\",],\n\"mounts\": [\"~/data:rw\"],\n} // end"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	want := Settings{Memory: 2 << 30, Domains: []string{"example.com"}, Mounts: []string{h.home + "/data:rw"}}.over(Settings{})
	for _, variant := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
		write(t, h.configFile(), variant)
		if got, err := readConfigFile(h.configFile(), h.home); !reflect.DeepEqual(got.settings, want) {
			t.Errorf("%q gives %+v, %v", variant, got, err)
		}
	}
}

func TestBadConfigFile(t *testing.T) {
	h, _ := newTestHost(t)
	for text, want := range map[string]string{
		"{\n  \"netwrok\": \"dev\"}":            `config.json:2:3: unknown key "netwrok" / did you mean "network"?`,
		`{"Network": "dev"}`:                    `did you mean "network"?`,
		`{"domains": "a.test"}`:                 `["example.com"]`,
		`{"network": null}`:                     `"dev"`,
		`{"memory": 16}`:                        `"16g"`,
		`{"network": "dev", "network": "open"}`: "twice",
		`{"network": "dev"`:                     "config.json:1:18",
		`[]`:                                    "expected a JSON object",
	} {
		write(t, h.configFile(), text)
		_, err := readConfigFile(h.configFile(), h.home)
		wantProblem(t, err, want)
	}
}

func TestPrecedence(t *testing.T) {
	h, project := newTestHost(t)
	write(t, h.configFile(), `{"engine": "docker", "image": "a", "pids": 100, "domains": ["a.test"], "mounts": ["~/shop/x:rw"]}`)
	write(t, project+"/x", "")
	t.Setenv("BOX_ENGINE", "podman")
	t.Setenv("BOX_IMAGE", "b")
	got, err := Resolve(t.Context(), Options{Dir: project, Settings: Settings{Image: "c", Domains: []string{"b.test"}, Mounts: []string{"x"}}})
	must(t, err)

	want := Settings{Engine: "podman", Image: "c", Network: NetworkDev, Domains: []string{"a.test", "b.test"}, Memory: 16 << 30, Pids: 100, Mounts: []string{project + "/x"}}.over(defaultSettings())
	origins := map[string][]string{
		"engine": {"environment"}, "image": {"flag"}, "network": {"default"}, "memory": {"default"}, "pids": {h.configFile()},
		"domains": {h.configFile(), "flag"}, "mounts": {h.configFile(), "flag"}, "gpu": {"default"}, "data": {"default"}, "read_only": {"default"},
	}
	if !reflect.DeepEqual(got.Settings, want) || !reflect.DeepEqual(got.Origins, origins) {
		t.Errorf("got %+v from %v", got.Settings, got.Origins)
	}
}
