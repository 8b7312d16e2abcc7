package sources

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

type goSettings struct{ GOPROXY, GOSUMDB, GOPRIVATE, GONOSUMDB string }

func askGo(run ask) (s Sources) {
	var all, changed goSettings
	if json.Unmarshal([]byte(run("go", "env", "-json", "GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOSUMDB")), &all) != nil {
		return s
	}
	if json.Unmarshal([]byte(run("go", "env", "-json", "-changed", "GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOSUMDB")), &changed) != nil {
		changed = all // before Go 1.23
	}
	proxies := regexp.MustCompile(`[^,|]+`).ReplaceAllStringFunc(all.GOPROXY, func(entry string) string {
		if entry == "direct" || entry == "off" {
			return entry
		}
		return cmp.Or(s.add(withScheme(entry)), "direct")
	})
	// GOSUMDB is NAME[+KEY] [URL].
	database, location, hasURL := strings.Cut(all.GOSUMDB, " ")
	if hasURL {
		database += " " + s.add(location)
	} else if name, _, _ := strings.Cut(database, "+"); name != "off" {
		s.add(withScheme(name))
	}
	if changed.GOPROXY != "" {
		s.set(proxies, "GOPROXY")
	}
	if changed.GOSUMDB != "" {
		s.set(database, "GOSUMDB")
	}
	s.set(changed.GOPRIVATE, "GOPRIVATE")
	s.set(changed.GONOSUMDB, "GONOSUMDB")
	return s
}

func withScheme(s string) string {
	if strings.Contains(s, "://") {
		return s
	}
	return "https://" + s
}

// askNpm reads npm's long listing, the only one that distinguishes defaults from the user's
// settings.
func askNpm(run ask) (s Sources) {
	registry := regexp.MustCompile(`^((?:@[\w.-]+:)?registry) = "(.*)"$`)
	isDefault := false
	for line := range strings.Lines(run("npm", "config", "list", "--long")) {
		if strings.HasPrefix(line, `; "`) {
			isDefault = strings.HasPrefix(line, `; "default"`)
		}
		match := registry.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			continue
		}
		if url := s.add(match[2]); url != "" && !isDefault {
			s.Npmrc = append(s.Npmrc, match[1]+"="+url)
			if match[1] == "registry" {
				s.set(url, "BUN_CONFIG_REGISTRY")
			}
		}
	}
	return s
}

func askPip(run ask) (s Sources) {
	settings := map[string]string{}
	for line := range strings.Lines(run("python3", "-I", "-m", "pip", "config", "list")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " ")
	}
	urls := func(option string) string {
		var list []string
		for raw := range strings.FieldsSeq(cmp.Or(settings[":env:."+option], settings["install."+option], settings["global."+option])) {
			if url := s.add(raw); url != "" {
				list = append(list, url)
			}
		}
		return strings.Join(list, " ")
	}
	s.set(urls("index-url"), "PIP_INDEX_URL", "UV_DEFAULT_INDEX")
	s.set(urls("extra-index-url"), "PIP_EXTRA_INDEX_URL")
	return s
}

// askApt returns only URLs. A box gets no apt settings, because an image's own sources suit its
// release.
func askApt(run ask) (s Sources) {
	for line := range strings.Lines(run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")) {
		s.add(line)
	}
	return s
}

// condaURL is a string in mamba's output and an object in conda's.
type condaURL string

func (u *condaURL) UnmarshalJSON(data []byte) error {
	var parts struct{ Scheme, Location, Name string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(u))
	}
	*u = condaURL(strings.TrimSuffix(parts.Scheme+"://"+parts.Location+"/"+parts.Name, "/"))
	return nil
}

func askConda(run ask) (s Sources) {
	var settings struct {
		Alias    condaURL   `json:"channel_alias"`
		Channels []string   `json:"channels"`
		Defaults []condaURL `json:"default_channels"`
	}
	keys := []string{"--json", "channel_alias", "channels", "default_channels"}
	output := run("micromamba", append([]string{"config", "list", "--all"}, keys...)...)
	if output == "" {
		output = run("conda", append([]string{"config", "--show"}, keys...)...)
	}
	if json.Unmarshal([]byte(output), &settings) != nil {
		return s
	}
	s.set(s.add(string(settings.Alias)), "CONDA_CHANNEL_ALIAS")
	for _, channel := range settings.Channels {
		if s.add(channel); channel == "defaults" {
			for _, url := range settings.Defaults {
				s.add(string(url))
			}
		}
	}
	return s
}
