//go:build linux

package worktree

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"

	"box/worktree/filter"
)

var errPayloads = errors.New("the box has LFS payloads that the project lacks")

// newPayloads lists the LFS payloads that the box has and the host's store lacks. host
// may be nil.
func (p Private) newPayloads(ctx context.Context, box folder, host *repository) (store filter.Store, oids []string, err error) {
	var all []string
	err = box.walk("lfs/objects", func(name string, _ bool) (bool, error) {
		oid, isPayload := filter.PayloadAt(strings.TrimPrefix(name, "lfs/"))
		if isPayload {
			all = append(all, oid)
		}
		return !isPayload, nil
	})
	if len(all) == 0 {
		return "", nil, err
	}
	store = p.filters(ctx, host).store()
	return store, slices.DeleteFunc(all, func(oid string) bool {
		_, has := store.Size(oid)
		return has
	}), err
}

// checkPayloads returns errPayloads if the box has an LFS payload that the host lacks.
// host may be nil.
func (p Private) checkPayloads(ctx context.Context, box folder, host *repository) error {
	_, oids, err := p.newPayloads(ctx, box, host)
	if len(oids) > 0 {
		return errPayloads
	}
	return err
}

// importPayloads copies the box's new LFS payloads to the host's stores. It runs
// before the commits are copied, so that no pointer arrives without its payload.
func (c *collector) importPayloads(ctx context.Context) {
	names, _ := modules(c.box)
	names = slices.DeleteFunc(names, func(name string) bool { return !c.box.sub(name).has("lfs/objects") })
	if len(names) == 0 {
		return
	}
	host, _ := c.locate(nil)
	defer host.close()
	c.held.payloads = map[string]error{}
	room := int64(filter.MaxTransfer)
	var refused error
	for _, name := range names {
		box := c.box.sub(name)
		store, oids, err := c.newPayloads(ctx, box, host.module(name))
		refused = cmp.Or(refused, err)
		for _, oid := range oids {
			read, err := int64(0), errors.New("the project has no LFS store that box may write")
			if store != "" {
				read, err = store.Import(ctx, box.root, box.rel("lfs"), oid, room)
			}
			// These failures may be temporary: the next command gets a new transfer
			// limit, and the host's disk may have room by then.
			_, ofDisk := errors.AsType[syscall.Errno](err)
			c.retry = c.retry || ofDisk || ctx.Err() != nil || room < filter.MaxTransfer && errors.Is(err, filter.ErrTooLarge)
			room -= read
			c.held.payloads[oid], refused = err, cmp.Or(refused, err)
		}
	}
	if refused != nil {
		c.held.notices.add("an LFS payload stays in the box: %v", refused)
	}
}

// checkPayload returns an error if a pointer must stay in the box: its size is wrong,
// or the box has a payload for it that did not reach the store.
func (c *collector) checkPayload(store filter.Store, path string, p filter.Pointer) error {
	switch size, has := store.Size(p.OID); {
	case has && size == p.Size:
		return nil
	case has:
		return errors.New("its size is not the one in the pointer")
	case c.box.has("lfs/" + filter.PayloadPath(p.OID)):
		return cmp.Or(c.held.payloads[p.OID], errors.New("it could not be read"))
	}
	// Neither side has the payload. Git allows that, for example after a fetch without payloads.
	c.held.notices.add("the box gave %q an LFS pointer whose content neither it nor the project has", path)
	return nil
}
