//go:build linux

package worktree

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
)

const (
	maxPack = 4 << 30
	packHeader   = 12
)

// fetch copies the objects reachable from ids from the box to the quarantine, as a
// pack. Git checks the pack there, without access to the box's objects.
func (c *collector) fetch(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	q := c.quarantine
	known := unique(c.host.refs.tips())
	missing, err := q.missing(ctx, known)
	if err != nil {
		return err
	}
	wanted := revisions(ids, without(known, missing))
	pack, err := os.CreateTemp(q.dir.path("."), "pack-")
	if err != nil {
		return err
	}
	defer pack.Close()
	if err := c.pack(ctx, wanted, pack); err != nil {
		return err
	}
	header := make([]byte, packHeader)
	if _, err := pack.ReadAt(header, 0); err != nil {
		return err
	}
	check, connected := "--strict", []string{"rev-list", "--objects", "--quiet", "--stdin"}
	if c.host.partial() {
		// This promisor remote has no URL, so nothing can be fetched from it.
		check, connected = "--fsck-objects", append([]string{"-c", "remote.none.promisor=true"}, append(connected, "--missing=allow-promisor")...)
	}
	if binary.BigEndian.Uint32(header[8:]) > 0 {
		unpack := q.command("index-pack", "--stdin", check, fmt.Sprint("--max-input-size=", int64(maxPack)))
		unpack.in, unpack.deadline = io.NewSectionReader(pack, 0, math.MaxInt64), bulkDeadline
		if _, err := unpack.run(ctx); err != nil {
			return err
		}
	}
	return q.bulk(ctx, wanted, connected...)
}

func (c *collector) pack(ctx context.Context, wanted string, to *os.File) error {
	box := c.box
	box.watch = nil
	s, err := c.boxScratch(baseConfig(c.quarantine.format), box, c.host.repository)
	if err != nil {
		return err
	}
	defer s.close()
	// Allow missing objects here. The check in the quarantine catches them.
	pack := s.command("pack-objects", "--quiet", "--revs", "--window=0", "--missing=allow-any", "--stdout")
	pack.stdin, pack.out, pack.deadline = wanted, to, packDeadline
	_, err = pack.run(ctx)
	return err
}

// fetchStaged copies the staged blobs of changes to the quarantine.
func (c *collector) fetchStaged(ctx context.Context, changes []change) error {
	var ids []string
	for _, ch := range changes {
		// A partial clone may never have fetched the files outside its sparse checkout.
		lazy := c.host.partial() && ch.to.flags&flagSkipWorktree != 0
		if ch.to.mode != 0 && ch.to.mode != modeGitlink && ch.to.flags&flagIntentToAdd == 0 && !lazy {
			ids = append(ids, ch.to.id)
		}
	}
	if ids = unique(ids); len(ids) == 0 {
		return nil
	}
	missing, err := c.quarantine.missing(ctx, ids)
	if err == nil {
		err = c.fetch(ctx, missing)
	}
	if err != nil {
		return err
	}
	types, err := c.quarantine.types(ctx, ids)
	if err == nil && types != strings.Repeat("blob\n", len(ids)) {
		return errors.New("the box's index names something that is not a file")
	}
	return err
}
