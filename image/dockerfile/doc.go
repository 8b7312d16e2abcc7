// Package dockerfile turns an untrusted Dockerfile and its project's files into
// a build context that an engine can be given.
//
// An engine confines only RUN steps. It handles FROM, COPY --from and ADD on the host, and each engine
// parses a little differently. So the user's text is never passed on. This package evaluates it by
// BuildKit's rules and writes a canonical Dockerfile, which has no variables, no URLs, only pinned
// images and only a few flags.
//
// The package does not judge what a RUN step does, which registries are trusted or which hosts may be
// fetched from. It reads only through [Source].Files. If files can change during a read, that FS must
// itself stay inside the project, as the FS of an [os.Root] does.
package dockerfile
