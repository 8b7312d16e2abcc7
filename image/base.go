package image

import (
	"crypto/sha256"
	"encoding/hex"

	containerfile "box"
)

// Containerfile returns the base image's recipe.
func Containerfile() []byte { return []byte(containerfile.Text) }

// BaseTag returns the base image's name, which changes with its recipe.
func BaseTag() string { return "localhost/box-base:" + shortHash(Containerfile()) }

func shortHash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6])
}
