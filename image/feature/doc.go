// Package feature fetches and orders Dev Container Features and bundles, and
// writes the build context that puts them and system packages on an image.
//
// References, archives and local folders are untrusted. Nothing is unpacked or run on the host: a
// Feature is read into memory, within fixed limits, and reaches the engine as plain files. Downloads
// are anonymous. They start only at a host that the caller permits, and follow redirects only to public
// addresses.
//
// A Feature's install.sh runs as root and can do anything to the image. Keeping
// it off the network is the job of whoever runs the build.
package feature
