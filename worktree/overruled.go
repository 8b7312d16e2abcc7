//go:build linux

package worktree

import (
	"context"
	"slices"
)

// overruledStaging returns the files that the box staged, where the host has staged or committed another version.
func overruledStaging(base, host, box map[string]staged) (changes []change) {
	for path, entry := range box {
		if entry != base[path] && host[path] != base[path] && entry.blob() != "" {
			changes = append(changes, change{path: path, to: entry})
		}
	}
	return changes
}

// keepOverruled puts those of the files that exist nowhere else in a commit with a ref
// of its own, because the next Sync replaces the box's index with the host's.
func (c *collector) keepOverruled(ctx context.Context, changes []change) error {
	q := c.quarantine
	var ids []string
	for _, ch := range changes {
		ids = append(ids, ch.to.id)
	}
	missing, err := q.missing(ctx, ids)
	if changes = slices.DeleteFunc(changes, func(ch change) bool { return !slices.Contains(missing, ch.to.id) }); err != nil || len(changes) == 0 {
		return err
	}
	if changes, err = c.receiveStaged(ctx, changes); err != nil || len(changes) == 0 {
		return err
	}
	if _, err := q.run(ctx, "", "read-tree", "--empty"); err != nil {
		return err
	}
	if err := q.stage(ctx, changes); err != nil {
		return err
	}
	tree, err := q.line(ctx, "", "write-tree")
	if err != nil {
		return err
	}
	commit, err := q.writeCommit(tree, nil, "What was staged in "+c.Name)
	if err != nil {
		return err
	}
	if err := c.host.publish(q); err != nil {
		return err
	}
	ref := c.namespace() + "/staged/" + commit[:shortID]
	c.news.add("you and the box staged the same files, and yours stay; the box's are kept as %s", ref)
	return c.host.setRef(ctx, ref, commit, "box: keep")
}
