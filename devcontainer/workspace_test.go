package devcontainer

import (
	"fmt"
	"testing"
)

func TestWorkspace(t *testing.T) {
	const usual, bind = "/workspaces/shop", "type=bind,source=${localWorkspaceFolder},target="
	for _, tt := range []struct {
		mount, folder string
		want          Workspace
		ignored       string
	}{
		{"", "", Workspace{usual, usual}, ""},
		{"", "/workspaces/${localWorkspaceFolderBasename}/api", Workspace{usual, usual + "/api"}, ""},
		{"", "/workspaces", Workspace{usual, "/workspaces"}, ""},
		{"", "/workspaces/shop2/", Workspace{"/workspaces/shop2", "/workspaces/shop2"}, ""},
		{"", "/usr/src/app", Workspace{"/usr/src/app", "/usr/src/app"}, ""},
		{"", "/etcetera", Workspace{"/etcetera", "/etcetera"}, ""},
		{"", "/", Workspace{usual, "/"}, ""},
		{"", "/usr/", Workspace{usual, "/usr"}, ""},
		{"", "/app/../etc/ssl", Workspace{usual, "/etc/ssl"}, ""},
		{"", "/.box/git", Workspace{usual, "/.box/git"}, ""},
		{"", "/home/node", Workspace{usual, "/home/node"}, ""},
		{bind + "/home/node", "/home/node", Workspace{usual, usual}, "workspaceMount"},
		{"", "app", Workspace{usual, usual}, "workspaceFolder"},
		{bind + "/app", "", Workspace{"/app", "/app"}, ""},
		{"src=${localWorkspaceFolder}/, dst=/app/", "/app/api", Workspace{"/app", "/app/api"}, ""},
		{bind + "/home/me/app", "/home/me", Workspace{"/home/me/app", "/home/me"}, ""},
		{bind + "/app", "/other", Workspace{"/app", "/other"}, ""},
		{bind + "/proc", "", Workspace{usual, usual}, "workspaceMount"},
		{"source=${localWorkspaceFolder}/../other,target=/app", "", Workspace{usual, usual}, "workspaceMount"},
		{"source=${localWorkspaceFolder}/..,target=/app", "", Workspace{"/app/shop", "/app/shop"}, "workspaceMount"},
		{"source=shop,target=/data,type=volume", "/app", Workspace{"/app", "/app"}, "workspaceMount"},
	} {
		text := fmt.Sprintf(`{"workspaceMount": %q, "workspaceFolder": %q}`, tt.mount, tt.folder)
		c := mustRead(t, text)
		equal(t, text, c.Workspace, tt.want)
		equal(t, text, fields(c.Ignored), tt.ignored)
	}
}

func TestWorkspaceInAMonorepo(t *testing.T) {
	const file, usual = "apps/web/" + testFile, "/workspaces/shop"
	for _, tt := range []struct {
		fields  string
		want    Workspace
		ignored string
	}{
		{``, Workspace{usual, usual + "/apps/web"}, ""},
		{`"workspaceMount": "source=${localWorkspaceFolder}/../..,target=/repo",`, Workspace{"/repo", "/repo/apps/web"}, ""},
		{`"workspaceMount": "source=${localWorkspaceFolder},target=/repo/apps/web",`, Workspace{"/repo", "/repo/apps/web"}, ""},
		{`"workspaceMount": "source=${localWorkspaceFolder},target=/app", "workspaceFolder": "/app",`, Workspace{usual, usual + "/apps/web"}, "workspaceMount"},
	} {
		text := `{` + tt.fields + `"image": "${localWorkspaceFolderBasename}", "mounts": ["source=deps,target=${containerWorkspaceFolder}/node_modules"]}`
		c, err := Read(project(file, text), file)
		equal(t, text, err, nil)
		equal(t, text, c.Workspace, tt.want)
		equal(t, text, fields(c.Ignored), tt.ignored)
		equal(t, text, c.Image, "web")
		equal(t, text, c.own.volumes, []Volume{{Name: "deps", Target: "apps/web/node_modules"}})
	}
}
