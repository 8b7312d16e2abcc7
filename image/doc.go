// Package image describes a box's root file system. That is either the base image, or the host image:
// an empty image with this machine's system folders mounted on it. The package also collects the
// certificates that a box trusts. It starts no process and calls no engine.
//
// The host image leaves out the user's folders and the places where tools keep
// credentials. A secret stored elsewhere under /usr, or in a toolchain on PATH,
// is as readable in a box as it is to the user.
//
// It is a part of box, not of its promised API, and may change in any version.
package image
