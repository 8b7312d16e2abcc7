//go:build linux

package box

import (
	"context"
	"fmt"
	"sync"

	"box/worktree/filter"
)

// filterPrograms returns this binary as git's filter. Without it no box starts either.
var filterPrograms = sync.OnceValues(func() (host, box filter.Program) {
	self, err := findSelf()
	if err != nil {
		return nil, nil
	}
	return filter.Program{self.path, string(roleFilter)}, self.as(roleFilter, "").Entrypoint
})

func (c *claim) prepareFilters(ctx context.Context, p *plan) {
	notices, err := c.repo(c.rec).PrepareFilters(ctx, inProject(p.access.Hidden, p.project))
	for _, notice := range notices {
		p.Reporter.notice(notice)
	}
	if err != nil && ctx.Err() == nil {
		c.tell(p.Reporter, fmt.Sprintf("git in the box may show filtered files as changed: %v", err))
	}
}
