package feature

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"path"
	"slices"

	"box/devcontainer"
)

const (
	maxFeatures  = 100 // with their dependencies
	maxTotalSize = 4 * maxSize
)

var errTooManyFeatures = fmt.Errorf("there are more than %d Features, or %d MiB of them", maxFeatures, maxTotalSize>>20)

// A Store fetches Features and keeps them by digest. Processes may share one.
type Store struct {
	Dir      string
	Permit   func(host string) error // called for each Feature's host, even if cached; nil refuses all
	Refresh  bool                    // fetch each tag or URL again, unless the lockfile pins it
	Progress func(detail string)     // called for each download; may be nil

	roots *x509.CertPool // nil for the system's
}

// A Feature is a resolved Feature, ready to install. Only Resolve creates them.
type Feature struct {
	Ref     string // as written, or "bundle:NAME"
	Version string
	Digest  string // of the manifest, the tarball, or a folder's contents

	at      ref
	source  source
	options []variable
}

// A resolver gathers the Features of one Request.
type resolver struct {
	store   Store
	request Request
	sources map[ref]source
	size    int
	nodes   []*node
}

// Resolve returns the Features and bundles, with all they depend on, in install order.
func (s Store) Resolve(ctx context.Context, request Request) ([]Feature, error) {
	r := resolver{store: s, request: request, sources: map[ref]source{}}
	for _, wanted := range request.Features {
		if _, err := r.addFeature(ctx, wanted); err != nil {
			return nil, err
		}
	}
	for _, name := range request.Bundles {
		at := ref{kind: bundle, name: name}
		if _, err := r.add(ctx, at, devcontainer.Feature{Ref: at.String()}); err != nil {
			return nil, withName(bundle, name, err)
		}
	}
	return installOrder(r.nodes, request.Order)
}

// withName adds to err the name of the Feature or bundle that it concerns.
func withName(k kind, name string, err error) error {
	if errors.Is(err, errTooManyFeatures) {
		return errTooManyFeatures // without the long chain of dependencies that led here
	} else if errors.Is(err, errNoBundle) {
		return err
	} else if k == bundle {
		return fmt.Errorf("bundle %q: %w", name, err)
	}
	return fmt.Errorf("feature %q: %w", name, err)
}

func (r *resolver) addFeature(ctx context.Context, wanted devcontainer.Feature) (n *node, err error) {
	at, err := parseRef(wanted.Ref)
	if err == nil {
		n, err = r.add(ctx, at, wanted)
	}
	if err != nil {
		return nil, withName(at.kind, wanted.Ref, err)
	}
	return n, nil
}

func (r *resolver) add(ctx context.Context, at ref, wanted devcontainer.Feature) (*node, error) {
	src, err := r.load(ctx, at)
	if err != nil {
		return nil, err
	}
	options, err := src.def.settings(wanted.Options)
	if err != nil {
		return nil, err
	}
	n := &node{Feature: Feature{wanted.Ref, src.def.json.Get("version").Text(), src.digest, at, src, options}, names: []string{at.name}}
	if at.kind == registry {
		for _, id := range src.def.list("legacyIds") {
			n.names = append(n.names, path.Dir(at.name)+"/"+id)
		}
	}
	if i := slices.IndexFunc(r.nodes, n.same); i >= 0 {
		r.nodes[i].names = append(r.nodes[i].names, at.name)
		return r.nodes[i], nil
	}
	if r.nodes, r.size = append(r.nodes, n), r.size+src.files.size(); len(r.nodes) > maxFeatures || r.size > maxTotalSize {
		return nil, errTooManyFeatures
	}
	for _, wanted := range src.def.dependsOn {
		if isLocal(wanted.Ref) && at.kind != local {
			return nil, fmt.Errorf("it depends on %q, but only a local Feature may name the project's files", wanted.Ref)
		}
		needed, err := r.addFeature(ctx, wanted)
		if err != nil {
			return nil, fmt.Errorf("it depends on %w", err)
		}
		n.after = append(n.after, needed)
	}
	return n, nil
}

// load reads each reference once, so that a tag can't change meaning during one Resolve.
func (r *resolver) load(ctx context.Context, at ref) (src source, err error) {
	if src, ok := r.sources[at]; ok {
		return src, nil
	} else if len(r.sources) == maxFeatures {
		return src, errTooManyFeatures
	}
	if at.host != "" {
		src, err = r.store.fetch(ctx, at, r.request.Lock)
	} else {
		src, err = r.request.read(at)
	}
	if err != nil {
		return src, err
	}
	// References to the same archive share one copy in memory.
	if i := slices.IndexFunc(r.nodes, func(n *node) bool { return n.Digest == src.digest }); i >= 0 {
		src = r.nodes[i].source
	}
	r.sources[at] = src
	return src, nil
}
