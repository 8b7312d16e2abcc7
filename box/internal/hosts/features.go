package hosts

import (
	"fmt"
	"slices"
	"strings"

	"box/devcontainer"
)

// keyservers are those that the official Features give to gpg --recv-keys.
// Anyone can upload to them.
var keyservers = []string{"keyserver.ubuntu.com", "keyserver.ubuntu.com:11371", "keys.openpgp.org", "keyserver.pgp.com", "keyserver.pgp.com:11371"}

// Needs lists the hosts that a Feature's install script needs besides the dev preset.
type Needs struct {
	Downloads []string
	// Uploads are the needed hosts that also accept uploads.
	Uploads []string
	// Tool is a package tool that the script installs and then uses. With the options in ToolOnly,
	// the script installs the tool but stops before using it.
	Tool     string
	ToolOnly []devcontainer.Option
}

// ForFeature returns the needs of ghcr.io/devcontainers/features/NAME at a
// version. option returns an option's value, or its default.
//
// common-utils and rust need nothing besides dev.
func ForFeature(name, version string, option func(name string) string) (n Needs) {
	switch name {
	case "git":
		// On Ubuntu the latest git comes from a PPA, and its key from a keyserver.
		if slices.Contains([]string{"latest", "lts", "current"}, option("version")) && option("ppa") != "false" {
			n.Downloads, n.Uploads = []string{"ppa.launchpad.net", "ppa.launchpadcontent.net"}, keyservers
		}
	case "github-cli":
		if option("installDirectlyFromGitHubRelease") == "false" {
			n.Downloads, n.Uploads = []string{"cli.github.com"}, keyservers
		}
	case "python":
		if slices.ContainsFunc(strings.Split(option("version")+","+option("additionalVersions"), ","), signedWithPGP) {
			n.Uploads = keyservers
		}
	case "node":
		if option("installYarnUsingApt") == "true" {
			n.Downloads = []string{"dl.yarnpkg.com"}
		}
		if option("version") != "none" {
			// Node 22 has corepack. With a later one, the script gets Yarn through npm.
			n.Tool, n.ToolOnly = "npm", []devcontainer.Option{
				{Name: "version", Value: "22"}, {Name: "npmVersion", Value: "none"}, {Name: "pnpmVersion", Value: "none"},
				{Name: "installYarnUsingApt", Value: "false"}, {Name: "nodeGypDependencies", Value: "false"},
			}
		}
	case "go":
		n.Downloads = []string{"go.googlesource.com", "golang.org", "go.dev", "golangci-lint.run"}
		if option("version") != "none" {
			n.Tool, n.ToolOnly = "go", []devcontainer.Option{{Name: "INSTALL_GO_TOOLS", Value: "false"}}
		}
	case "java":
		// SDKMAN redirects to each vendor's host. The default JDK is Microsoft's.
		n.Downloads = []string{"aka.ms", "download.visualstudio.microsoft.com"}
		if option("installAnt") == "true" {
			n.Downloads = append(n.Downloads, "archive.apache.org")
		}
	case "dotnet":
		// dotnet-install.sh looks channels up at aka.ms, and falls back on the other feeds.
		n.Downloads = []string{"aka.ms", "ci.dot.net", "dotnetcli.azureedge.net", "dotnetcli.blob.core.windows.net"}
	case "ruby":
		if strings.HasPrefix(version, "1.") || option("versionManager") == "rvm" {
			n.Downloads, n.Uploads = []string{"get.rvm.io", "rvm.io"}, keyservers
		}
	}
	return n
}

// signedWithPGP reports whether a version names a release of Python before 3.14.
func signedWithPGP(version string) bool {
	var major, minor int
	fields, _ := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return major == 2 || fields == 2 && major == 3 && minor < 14
}
