package box

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/sources"
	"box/image"
	"box/proxy"
	"box/worktree"
)

// A plan is a request with all that the host adds to it. Making one needs no
// engine and creates no box, so bad input stops here.
type plan struct {
	*request
	mounts   []engine.Mount
	sources  sources.Sources
	upstream proxy.Upstream
	// These are known once the box is. files is the folder that it sees as the project.
	files string
	git   worktree.Layout
}

func (h *host) plan(ctx context.Context, r *request) (*plan, error) {
	p := &plan{request: r}
	err := h.checkProject(r.project)
	if err != nil {
		return nil, err
	}
	if p.mounts, err = h.userMounts(r.project, r.settings.Mounts); err != nil {
		return nil, err
	}
	if p.upstream, err = upstreamFromEnv(); err != nil {
		return nil, err
	}
	p.sources = h.packageSources(ctx, r.Reporter)
	return p, context.Cause(ctx)
}

// shape sums up all that running containers can't take on without a restart.
func (s state) shape(p *plan) string {
	fixed := p.settings
	fixed.Network, fixed.Domains = "", nil
	facts := []string{
		digest(fixed), digest(p.hostPorts()), digest(p.git.Mounts), p.git.Identity, anchor(p.files),
		disk.Version("/proc/self/exe"), disk.Version(s.buildMark()), disk.Version(os.Getenv("SSL_CERT_FILE")),
	}
	if p.settings.Image == image.Host || p.settings.Image == "" {
		facts = append(facts, os.Getenv("PATH"))
	}
	for _, m := range p.mounts {
		facts = append(facts, disk.Identity(m.Source))
	}
	return digest(facts)
}

// anchor changes when the project or its .git is replaced, which takes the
// cover off the new one.
func anchor(project string) string {
	return disk.Identity(project) + "/" + disk.Identity(filepath.Join(project, ".git"))
}

func digest[T any](v T) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // only for types that JSON can't hold
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
