package feature

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"box/devcontainer"
)

const relock = "if the Feature was meant to change, update or remove its entry in devcontainer-lock.json"

var errWrongDigest = errors.New("the download is not what was asked for")

// A download is the fetching of one Feature, from the cache as far as it goes.
type download struct {
	store  Store
	at     ref
	client *client  // nil until something is missing
	fresh  [][]byte // to be cached, once it has proved to be a Feature
	// unproven is a digest to download even if it is cached.
	unproven string
}

func (s Store) fetch(ctx context.Context, at ref, lock []devcontainer.Locked) (source, error) {
	if s.Permit == nil {
		return source{}, fmt.Errorf("downloads from %s are not permitted", at.host)
	} else if err := s.Permit(at.host); err != nil {
		return source{}, err
	}
	locked, err := lockedDigest(at, lock)
	if err != nil {
		return source{}, err
	}
	pin, store := cmp.Or(locked, at.digest), cache(s.Dir)
	digest := pin
	if pin == "" && !s.Refresh {
		// What is remembered but no longer cached may be gone from the host too.
		if last := store.lastDigest(at); last != "" {
			if _, ok := store.blob(last); ok {
				digest = last
			}
		}
	}
	d := download{store: s, at: at}
	// The cache is by digest alone. A pin must not pass off what another
	// repository served as an official Feature, which gets more trust.
	if at.official() != "" && pin != "" && store.lastDigest(at.pinned(pin)) == "" {
		d.unproven = pin
	}
	src, err := d.source(ctx, digest)
	if locked != "" && (errors.Is(err, errWrongDigest) || errors.Is(err, errNotFound)) {
		return src, problem(relock, "the lockfile pins it to %s: %w", locked, err)
	} else if err != nil {
		return src, err
	}
	for _, data := range d.fresh {
		if err := store.keep(data); err != nil {
			return src, err
		}
	}
	if at.official() != "" && len(d.fresh) > 0 {
		if err := store.remember(at.pinned(src.digest), src.digest); err != nil {
			return src, err
		}
	}
	// One project's lockfile must not decide what a tag means for the others.
	if pin == "" && digest == "" {
		err = store.remember(at, src.digest)
	}
	return src, err
}

// lockedDigest takes only a digest from the lockfile. Its "resolved" could name another host.
func lockedDigest(at ref, lock []devcontainer.Locked) (string, error) {
	for _, entry := range lock {
		if other, err := parseRef(entry.Ref); err != nil || !strings.EqualFold(other.String(), at.String()) {
			continue
		}
		resolved, _ := parseRef(entry.Resolved)
		digest := cmp.Or(entry.Integrity, resolved.digest)
		if !digestSyntax().MatchString(digest) {
			return "", problem(relock, "its integrity in the lockfile, %.80q, is not a SHA-256 digest", digest)
		} else if cmp.Or(at.digest, digest) != digest || cmp.Or(resolved.digest, digest) != digest {
			return "", problem(relock, "it has two different digests in the configuration and the lockfile")
		}
		return digest, nil
	}
	return "", nil
}

// source returns the version with the given digest, or without one the current version.
func (d *download) source(ctx context.Context, digest string) (source, error) {
	address := d.at.name
	if d.at.kind == registry {
		address = registryURL(d.at, "manifests", cmp.Or(digest, d.at.tag))
	}
	data, err := d.get(ctx, address, digest)
	if err != nil {
		return source{}, err
	}
	digest = digestOf(data)
	if d.at.kind == registry {
		layer, err := layerOf(data)
		if err != nil {
			return source{}, err
		}
		if data, err = d.get(ctx, registryURL(d.at, "blobs", layer), layer); err != nil {
			return source{}, err
		}
	}
	files, err := readArchive(data)
	if err != nil {
		return source{}, err
	}
	return newSource(d.at.kind, files, digest)
}

func (d *download) get(ctx context.Context, address, digest string) ([]byte, error) {
	if data, ok := cache(d.store.Dir).blob(digest); ok && digest != d.unproven {
		return data, nil
	}
	if d.client == nil {
		if d.store.Progress != nil {
			d.store.Progress("downloading " + d.at.String())
		}
		d.client = newClient(d.at, d.store.roots)
	}
	data, err := d.client.get(ctx, address)
	if err != nil {
		return nil, err
	} else if got := digestOf(data); digest != "" && got != digest {
		return nil, fmt.Errorf("%w: its digest is %s", errWrongDigest, got)
	}
	d.fresh = append(d.fresh, data)
	return data, nil
}
