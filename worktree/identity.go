//go:build linux

package worktree

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
)

// identity is the name and email for the user's commits and reflog entries.
type identity struct{ name, email string }

func (h *checkout) identity(ctx context.Context) identity {
	c := slices.Concat(h.p.userSettings(ctx).Value, h.settings)
	clean := strings.NewReplacer("\n", "", "<", "", ">", "").Replace
	return identity{
		clean(cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), c.get("author.name"), c.get("user.name"), "box")),
		clean(cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), c.get("author.email"), c.get("user.email"), os.Getenv("EMAIL"), "box@localhost")),
	}
}

func (who identity) environment() []string {
	return []string{
		"GIT_AUTHOR_NAME=" + who.name, "GIT_AUTHOR_EMAIL=" + who.email,
		"GIT_COMMITTER_NAME=" + who.name, "GIT_COMMITTER_EMAIL=" + who.email,
	}
}
