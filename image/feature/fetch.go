package feature

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"box/devcontainer"
)

const relockHint = "if the Feature was meant to change, update or remove its entry in devcontainer-lock.json"

var errWrongDigest = errors.New("the download is not what was asked for")

// A download fetches one Feature, using the cache for the parts that it has.
type download struct {
	store      Store
	at         ref
	downloaded [][]byte // cached only after the Feature has been validated
	// mustDownload is a digest to download even if it is cached.
	mustDownload string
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
		// Use the tag's last digest only if its contents are still cached. The host may no longer have
		// them.
		if last := store.lastDigest(at); last != "" {
			if _, ok := store.blob(last); ok {
				digest = last
			}
		}
	}
	d := download{store: s, at: at}
	// The cache is keyed by digest alone, and official Features get more trust. Download the digest
	// once from the official repository, so that a pin can't make another repository's Feature count as
	// official.
	if at.official() != "" && pin != "" && store.lastDigest(at.pinned(pin)) == "" {
		d.mustDownload = pin
	}
	src, err := d.source(ctx, digest)
	if locked != "" && (errors.Is(err, errWrongDigest) || errors.Is(err, errNotFound)) {
		return src, problem(relockHint, "the lockfile pins it to %s: %w", locked, err)
	} else if err != nil {
		return src, err
	}
	for _, data := range d.downloaded {
		if err := store.putBlob(data); err != nil {
			return src, err
		}
	}
	if at.official() != "" && len(d.downloaded) > 0 {
		if err := store.putRef(at.pinned(src.digest), src.digest); err != nil {
			return src, err
		}
	}
	// Record only unpinned downloads, so that one project's lockfile can't change a tag for others.
	if pin == "" && digest == "" {
		err = store.putRef(at, src.digest)
	}
	return src, err
}

// lockedDigest returns the digest that the lockfile pins at to, or "". It uses nothing else from the
// lockfile, whose "resolved" field could name another host.
func lockedDigest(at ref, lock []devcontainer.Locked) (string, error) {
	for _, entry := range lock {
		if other, err := parseRef(entry.Ref); err != nil || !strings.EqualFold(other.String(), at.String()) {
			continue
		}
		resolved, _ := parseRef(entry.Resolved)
		digest := cmp.Or(entry.Integrity, resolved.digest)
		if !digestSyntax().MatchString(digest) {
			return "", problem(relockHint, "its integrity in the lockfile, %.80q, is not a SHA-256 digest", digest)
		} else if cmp.Or(at.digest, digest) != digest || cmp.Or(resolved.digest, digest) != digest {
			return "", problem(relockHint, "it has two different digests in the configuration and the lockfile")
		}
		return digest, nil
	}
	return "", nil
}

// source returns the version with the given digest, or the current version if digest is empty.
func (d *download) source(ctx context.Context, digest string) (source, error) {
	web := client{d.at.host, guard{originOf(d.at), d.store.roots}}
	repo := newRepository(d.at, web)
	data, err := d.get(digest, func() ([]byte, error) {
		if d.at.kind == tarball {
			return web.get(ctx, d.at.name)
		}
		return repo.manifest(ctx, cmp.Or(digest, d.at.tag))
	})
	if err != nil {
		return source{}, err
	}
	digest = digestOf(data)
	if d.at.kind == registry {
		layer, err := layerDigest(data)
		if err != nil {
			return source{}, err
		}
		if data, err = d.get(layer, func() ([]byte, error) { return repo.blob(ctx, layer) }); err != nil {
			return source{}, err
		}
	}
	files, err := readArchive(data)
	if err != nil {
		return source{}, err
	}
	return newSource(d.at.kind, files, digest)
}

// get returns one part from the cache, or else calls fetch. If digest is not empty, the part must have it.
func (d *download) get(digest string, fetch func() ([]byte, error)) ([]byte, error) {
	if data, ok := cache(d.store.Dir).blob(digest); ok && digest != d.mustDownload {
		return data, nil
	}
	if len(d.downloaded) == 0 && d.store.Progress != nil {
		d.store.Progress("downloading " + d.at.String())
	}
	data, err := fetch()
	if err != nil {
		return nil, err
	} else if got := digestOf(data); digest != "" && got != digest {
		return nil, fmt.Errorf("%w: its digest is %s", errWrongDigest, got)
	}
	d.downloaded = append(d.downloaded, data)
	return data, nil
}
