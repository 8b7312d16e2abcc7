package hosts

import (
	"slices"
	"testing"

	"box/proxy"
)

func TestDevLeavesOutUploadHosts(t *testing.T) {
	var list proxy.Allowlist
	for _, host := range slices.Concat(Dev(), GPU(), HubDownloads()) {
		rule, err := proxy.ParseRule(host)
		if err != nil {
			t.Fatal(err)
		}
		list.Rules = append(list.Rules, rule)
	}
	if !list.Covers("services.gradle.org") {
		t.Error("dev lacks the Gradle wrapper's host")
	}
	for _, host := range append([]string{"plugins.gradle.org", "storage.googleapis.com"}, keyservers...) {
		if list.Covers(host) {
			t.Errorf("dev allows %s, which takes uploads", host)
		}
	}
}

func TestForFeature(t *testing.T) {
	type options = map[string]string
	for _, tt := range []struct {
		name, version string
		options       options
		download      string // one of them, or "" for none
		keyservers    bool
		tool          string
	}{
		{name: "common-utils"},
		{name: "rust"},
		{name: "terraform"},
		{name: "git", options: options{"version": "os-provided", "ppa": "true"}},
		{name: "git", options: options{"version": "2.47.0", "ppa": "true"}},
		{name: "git", options: options{"version": "latest", "ppa": "false"}},
		{name: "git", options: options{"version": "latest", "ppa": "true"}, download: "ppa.launchpad.net", keyservers: true},
		{name: "github-cli", options: options{"installDirectlyFromGitHubRelease": "true"}},
		{name: "github-cli", options: options{"installDirectlyFromGitHubRelease": "false"}, download: "cli.github.com", keyservers: true},
		{name: "python", options: options{"version": "os-provided"}},
		{name: "python", options: options{"version": "latest"}},
		{name: "python", options: options{"version": "3"}},
		{name: "python", options: options{"version": "3.14.1"}},
		{name: "python", options: options{"version": "3.13.9"}, keyservers: true},
		{name: "python", options: options{"version": "3.9"}, keyservers: true},
		{name: "python", options: options{"version": "2"}, keyservers: true},
		{name: "python", options: options{"version": "3.14", "additionalVersions": "3.15, 3.12"}, keyservers: true},
		{name: "node", options: options{"version": "lts"}, tool: "npm"},
		{name: "node", options: options{"version": "none"}},
		{name: "node", options: options{"version": "22", "installYarnUsingApt": "true"}, download: "dl.yarnpkg.com", tool: "npm"},
		{name: "go", options: options{"version": "latest"}, download: "go.googlesource.com", tool: "go"},
		{name: "go", options: options{"version": "none"}, download: "golangci-lint.run"},
		{name: "java", download: "aka.ms"},
		{name: "java", options: options{"installAnt": "true"}, download: "archive.apache.org"},
		{name: "dotnet", download: "aka.ms"},
		{name: "ruby", version: "1.3.2", download: "get.rvm.io", keyservers: true},
		{name: "ruby", version: "2.0.0", options: options{"versionManager": "none"}},
		{name: "ruby", version: "2.0.0", options: options{"versionManager": "rvm"}, download: "get.rvm.io", keyservers: true},
	} {
		got := ForFeature(tt.name, tt.version, func(name string) string { return tt.options[name] })
		if (tt.download == "") != (got.Downloads == nil) || tt.download != "" && !slices.Contains(got.Downloads, tt.download) ||
			slices.Contains(got.Uploads, "keyserver.ubuntu.com") != tt.keyservers || got.Tool != tt.tool {
			t.Errorf("%s %s with %v needs %+v", tt.name, tt.version, tt.options, got)
		}
		for _, host := range slices.Concat(got.Downloads, got.Uploads) {
			if _, err := proxy.ParseRule(host); err != nil {
				t.Error(err)
			}
		}
	}
}
