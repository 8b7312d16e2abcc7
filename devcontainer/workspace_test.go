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
		{"", "/", Workspace{usual, usual}, "workspaceFolder"},
		{"", "/usr/", Workspace{usual, usual}, "workspaceFolder"},
		{"", "/app/../etc/ssl", Workspace{usual, usual}, "workspaceFolder"},
		{"", "/.box/git", Workspace{usual, usual}, "workspaceFolder"},
		{"", "/home/node", Workspace{usual, usual}, "workspaceFolder"},
		{"", "app", Workspace{usual, usual}, "workspaceFolder"},
		{bind + "/app", "", Workspace{"/app", "/app"}, ""},
		{"src=${localWorkspaceFolder}/, dst=/app/", "/app/api", Workspace{"/app", "/app/api"}, ""},
		{bind + "/home/me/app", "/home/me", Workspace{"/home/me/app", "/home/me"}, ""},
		{bind + "/app", "/other", Workspace{"/app", "/app"}, "workspaceFolder"},
		{bind + "/proc", "", Workspace{usual, usual}, "workspaceMount"},
		{"source=${localWorkspaceFolder}/..,target=/app", "", Workspace{usual, usual}, "workspaceMount"},
		{"source=shop,target=/data,type=volume", "/app", Workspace{"/app", "/app"}, "workspaceMount"},
	} {
		text := fmt.Sprintf(`{"workspaceMount": %q, "workspaceFolder": %q}`, tt.mount, tt.folder)
		c := mustRead(t, text)
		equal(t, text, c.Workspace, tt.want)
		equal(t, text, fields(c.Ignored), tt.ignored)
	}
}
