//go:build linux

package box

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/gpu"
	"box/box/internal/repos"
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
	gpu      gpu.Access
	routes   []liveRoute
	// These are known once the box is. files is the folder that it sees as the project.
	files string
	git   worktree.Layout
	// pinned, if set, waits until what the box borrows is safe from git gc.
	pinned func() (notices []string)
	access fileAccess
	seals  []repos.Seal
}

func (h *host) plan(ctx context.Context, r *request) (*plan, error) {
	if err := h.checkProject(r.project); err != nil {
		return nil, err
	}
	mounts, err := h.userMounts(r.project, r.settings.Mounts)
	if err != nil {
		return nil, err
	}
	var access gpu.Access
	if isOn(r.settings.GPU) {
		if access, err = h.gpuMachine().Find(); err != nil {
			return nil, err
		}
	}
	routes, err := h.planRoutes(ctx, r, mounts)
	if err != nil {
		return nil, err
	}
	p, err := h.planImage(ctx, r)
	if err != nil {
		return nil, err
	}
	p.mounts, p.gpu, p.routes = mounts, access, routes
	return p, nil
}

// planImage is as much of a plan as building its image takes.
func (h *host) planImage(ctx context.Context, r *request) (p *plan, err error) {
	if err := r.consent.require(ctx, r.dev.downloads(r.settings)...); err != nil {
		return nil, err
	}
	r.consent.remind()
	p = &plan{request: r, files: r.project}
	if p.upstream, err = upstreamFromEnv(); err != nil {
		return nil, err
	}
	p.sources = h.packageSources(ctx, r.Reporter)
	return p, context.Cause(ctx)
}

// notices say where the box departs from its settings file and its devcontainer file.
func (p *plan) notices() []string {
	notices := p.hubNotices()
	for _, o := range p.ignored {
		notices = append(notices, p.SettingsFile+": ignored "+o.Field+": "+o.Reason)
	}
	if p.dev == nil {
		return notices
	}
	ignored := slices.DeleteFunc(slices.Clone(p.dev.Ignored), p.routeProvides)
	notices = slices.Concat(notices, p.dev.notices, ignoredNotices("ignored", ignored), ignoredNotices("left out", p.omissions(p.mounts)))
	if p.dev.namesImage() && !p.usesOwnImage() && p.settings.Engine != engine.Bubblewrap {
		notices = append(notices, "using the image "+p.settings.Image+" in place of the one in "+p.dev.File)
	}
	return notices
}

// shape sums up all that running containers can't take on without a restart.
func (s state) shape(p *plan) string {
	fixed := p.settings
	fixed.Network, fixed.Domains, fixed.Deny, fixed.Exact = "", nil, nil, false
	fixed.CPUTime, fixed.FileSize, fixed.Upload = 0, 0, 0
	facts := []string{
		digest(fixed), digest(p.hostPorts()), digest(p.git.Mounts), p.git.Identity, anchor(p.files),
		disk.Version("/proc/self/exe"), disk.Version(s.buildMark()), p.definitionShape(), disk.Version(os.Getenv("SSL_CERT_FILE")),
	}
	if p.access.Tree.Project != "" {
		facts = append(facts, digest(p.access.Plan))
	}
	if len(p.seals) > 0 {
		facts = append(facts, digest(p.seals))
	}
	if isOn(p.settings.GPU) {
		facts = append(facts, digest(p.gpu))
	}
	if p.dev != nil {
		// It decides which of the image's sources are worth asking for.
		facts = append(facts, string(p.settings.Network))
	}
	if p.settings.Image == image.Host || p.settings.Image == "" || p.settings.Engine == engine.Bubblewrap {
		facts = append(facts, os.Getenv("PATH"))
	}
	for _, m := range p.mounts {
		facts = append(facts, disk.Identity(m.Source))
	}
	for _, point := range p.mountPoints() {
		// A mount stays with its mount point if the box moves the folder above.
		facts = append(facts, disk.Identity(filepath.Join(p.files, point.Path)))
	}
	return digest(facts)
}

func (p *plan) definitionShape() string {
	d := p.config()
	runtime, _ := d.Apply("")
	return digest([]string{d.Image, digest(d.Build), digest(d.Features), digest(d.Workspace), digest(runtime)})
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
