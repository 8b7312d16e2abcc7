//go:build linux

package box

import (
	"os"

	"box/box/internal/userenv"
)

// userZone is the TZ that a box needs to show the user's time, or "".
func (h *host) userZone() string { return h.userFiles().Zone(etcDir) }

func (h *host) userFiles() userenv.Host {
	return userenv.Host{Root: "/", Getenv: os.Getenv, Trusts: h.trusts}
}

// provideUserFiles makes the terminal, locale and time zone that env names work in the box.
func (b *Box) provideUserFiles(env *environment) {
	target := userenv.Box{Dir: b.state.file(etcFolder), Mount: etcDir, Image: b.guest.Image(env.get("TZ"))}
	env.add(b.state.userFiles().Provide(target, env.get)...)
}
