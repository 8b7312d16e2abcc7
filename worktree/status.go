//go:build linux

package worktree

import (
	"context"
	"errors"
)

// Status is the state of a box's repository.
type Status struct {
	// Branch is empty if HEAD is detached or there is no repository.
	Branch string
	// Commits is the number of commits in [Private.History], plus [Private.Commits].
	Commits int
}

// Status describes the box's repository. It returns an error if it can't count
// the commits, with the fields filled in as far as possible.
func (p Private) Status(ctx context.Context) (Status, error) {
	var status Status
	if box, err := openFolder(p.gitDir(), nil); err == nil {
		state, _ := readBox(box) // Commits reports the damage
		status.Branch = printable(short(state.refs.branch()))
		box.close()
	} else if p.Worktree {
		status.Branch = short(p.branch())
	}
	history, historyErr := p.History(ctx)
	unsaved, err := p.Commits(ctx)
	status.Commits = len(history.Commits) + unsaved
	return status, errors.Join(historyErr, err)
}
