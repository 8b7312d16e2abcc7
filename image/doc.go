// Package image describes what a box's root is made of: the base image, or an
// empty image filled with the machine's own system folders, and the
// certificates that either trusts. It starts no process and calls no engine.
//
// The host image leaves out the user's folders and the places where tools keep
// credentials. A secret stored elsewhere under /usr, or in a toolchain on PATH,
// is as readable in a box as it is to the user.
//
// It is a part of box, not of its promised API, and may change in any version.
package image
