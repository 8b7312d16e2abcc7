// Package containerfile embeds the base image's recipe. It is here because a
// package can embed only what is in its own folder.
package containerfile

import _ "embed" // for go:embed

// Text is the Containerfile. Do not assign to it.
//
//go:embed Containerfile
var Text string
