package sources

import (
	"slices"
	"strings"
	"testing"
)

// answers maps the start of a command line to its output. The longest match wins.
type answers map[string]string

func (a answers) run(program string, args ...string) string {
	line, best := program+" "+strings.Join(args, " "), ""
	for prefix := range a {
		if strings.HasPrefix(line, prefix) && len(prefix) > len(best) {
			best = prefix
		}
	}
	return a[best]
}

//nolint:gosec // The passwords are made up.
func TestTools(t *testing.T) {
	const goChanged = "go env -json -changed"
	for _, tt := range []struct {
		name             string
		tool             func(ask) Sources
		answers          answers
		urls, env, npmrc []string
	}{{
		name: "go defaults", tool: askGo,
		answers: answers{"go": `{"GOPROXY": "https://go.test,direct", "GOSUMDB": "sum.test"}`, goChanged: `{}`},
		urls:    []string{"https://go.test", "https://sum.test"},
	}, {
		name: "go mirrors", tool: askGo,
		answers: answers{"go": `{"GOPROXY": "https://ann:secret@a.test/go|b.test,file:///cache,off", "GOSUMDB": "sum.test+key https://secret@c.test/sum", "GOPRIVATE": "corp.test"}`},
		urls:    []string{"https://a.test", "https://b.test", "https://c.test"},
		env:     []string{"GOPROXY=https://a.test/go|https://b.test,direct,off", "GOSUMDB=sum.test+key https://c.test/sum", "GOPRIVATE=corp.test"},
	}, {
		name: "go without -changed", tool: askGo,
		answers: answers{"go": `{"GOPROXY": "off", "GOSUMDB": "off"}`, goChanged: ""},
		env:     []string{"GOPROXY=off", "GOSUMDB=off"},
	}, {
		name: "npm defaults", tool: askNpm,
		answers: answers{"npm": "; \"default\" config from default values\nregistry = \"https://npm.test/\"\nreplace-registry-host = \"https://no.test\"\n"},
		urls:    []string{"https://npm.test"},
	}, {
		name: "npm mirrors", tool: askNpm,
		answers: answers{"npm": `; "default" config from default values
; registry = "https://npm.test/" ; overridden by user
; "user" config from /home/ann/.npmrc
@corp:registry = "https://b.test:8443/corp/?token=secret"
//a.test/:_authToken = (protected)
registry = "https://ann:secret@a.test/npm/"
`},
		urls:  []string{"https://b.test:8443", "https://a.test"},
		env:   []string{"BUN_CONFIG_REGISTRY=https://a.test/npm/"},
		npmrc: []string{"@corp:registry=https://b.test:8443/corp/", "registry=https://a.test/npm/"},
	}, {
		name: "pip", tool: askPip,
		answers: answers{"python3": `:env:.index-url='https://ann:secret@a.test/simple'
global.index-url='https://overridden.test/simple'
global.extra-index-url='\nhttps://secret@b.test/x\n/wheels\nhttp://c.test/y#secret'
global.proxy='http://ann:secret@proxy.test'
`},
		urls: []string{"https://a.test", "https://b.test", "http://c.test"},
		env:  []string{"PIP_INDEX_URL=https://a.test/simple", "UV_DEFAULT_INDEX=https://a.test/simple", "PIP_EXTRA_INDEX_URL=https://b.test/x http://c.test/y"},
	}, {
		name: "apt", tool: askApt,
		answers: answers{"apt-get": "http://ann:secret@apt.test/debian/\nfile:/srv/repo/\ncdrom://disc/\n"},
		urls:    []string{"http://apt.test"},
	}, {
		name: "micromamba", tool: askConda,
		answers: answers{"micromamba": `{"channel_alias": "https://a.test/t/secret/conda", "channels": ["forge", "https://ann:secret@b.test/c"], "default_channels": ["https://unused.test/main"]}`},
		urls:    []string{"https://a.test", "https://b.test"},
		env:     []string{"CONDA_CHANNEL_ALIAS=https://a.test/conda"},
	}, {
		name: "conda", tool: askConda,
		answers: answers{"conda": `{"channel_alias": {"scheme": "https", "location": "a.test", "name": null, "auth": "ann:secret", "token": "secret"},
			"channels": ["defaults"], "default_channels": [{"scheme": "https", "location": "b.test", "name": "pkgs/main"}]}`},
		urls: []string{"https://a.test", "https://b.test"},
		env:  []string{"CONDA_CHANNEL_ALIAS=https://a.test"},
	}} {
		t.Run(tt.name, func(t *testing.T) {
			got := tt.tool(tt.answers.run)
			if !slices.Equal(got.URLs, tt.urls) || !slices.Equal(got.Env, tt.env) || !slices.Equal(got.Npmrc, tt.npmrc) {
				t.Errorf("got  %q %q %q\nwant %q %q %q", got.URLs, got.Env, got.Npmrc, tt.urls, tt.env, tt.npmrc)
			}
			for _, output := range []string{"", "not what was asked for\n"} {
				if got := tt.tool(answers{"": output}.run); len(got.URLs)+len(got.Env)+len(got.Npmrc) > 0 {
					t.Errorf("output %q gave %+v", output, got)
				}
			}
		})
	}
}
