// Package dockerfile turns an untrusted Dockerfile and its project's files into
// a build context that an engine can be given.
//
// An engine confines only RUN steps. It reads FROM, COPY --from and ADD on the
// host, and each engine parses a little differently, so the user's text is never
// passed on. It is evaluated here, by BuildKit's rules, and written out again
// with no variables, pinned images, no URLs and a short list of flags.
//
// The package does not judge what a RUN step does, which registries are trusted
// or which hosts may be fetched from. It reads only through [Source].Files, which
// must itself stay inside the project if files can change meanwhile, as the FS of
// an [os.Root] does.
package dockerfile
