//go:build linux

package box

import (
	"context"
	"fmt"

	"box/box/internal/sidecar"
)

// A HostQuestion is about a connection that waits for [Options.AskHost].
type HostQuestion struct {
	// Host is as [Allow] takes it. Untrusted code chose it.
	Host string
	// Task is what box is doing, such as "building Dockerfile". It may hold the repository's text.
	Task string
	// Box is empty during [Build], where [AllowForBox] means [AllowOnce].
	Box string
}

// A HostAnswer says whether a host may be reached, and for how long.
type HostAnswer int

// The answers. "Once" lasts until [Open] or [Build] returns.
const (
	RefuseOnce HostAnswer = iota
	AllowOnce
	AllowForBox     // as [Allow] does with [ThisBox]
	AllowForProject // as [Allow] does with [WholeProject]
	RefuseAlways    // and don't ask again in this project; a grant still allows the host
)

// A hostAsker asks about the hosts that one build or one lifecycle command wants.
type hostAsker struct {
	plan *plan
	task string
	// sockets is the folder of the proxy that holds the connections. If it is empty, nothing is asked.
	sockets string
	// box is the name of the box, and grant adds a host to it. Both are unset if there is none.
	box   string
	grant func(ctx context.Context, host string) error
}

func (m *maker) asker(task string, g *gate) hostAsker {
	a := hostAsker{plan: m.plan, task: task, sockets: g.file(socketsFolder)}
	if c := m.box; c != nil {
		// The box is locked for its start, which goes on to save the record.
		a.box, a.grant = c.name, func(_ context.Context, host string) error {
			c.rec.Grants = union(c.rec.Grants, []string{host})
			return nil
		}
	}
	return a
}

func (s setup) asker(task string) hostAsker {
	a := hostAsker{plan: s.plan, task: task, box: s.box.Name()}
	// A proxy can't tell whose connection it holds. In a shared box, any program
	// could pass its own off as the lifecycle command's.
	if !s.shared {
		a.sockets = s.box.state.file(socketsFolder)
	}
	a.grant = func(ctx context.Context, host string) error {
		_, err := Allow(ctx, a.box, ThisBox, host)
		return err
	}
	return a
}

// asksAboutHosts is false where the user has already said that the allowlist is complete.
func (r *request) asksAboutHosts() bool {
	return !r.settings.Exact && r.settings.Network != NetworkLocked && (r.Trust == nil || *r.Trust)
}

// during calls work, perhaps more than once, and returns the hosts that the user refused it.
func (a hostAsker) during(ctx context.Context, work func(context.Context) error) (refused []string, err error) {
	p := a.plan
	if p.AskHost == nil || a.sockets == "" || !p.asksAboutHosts() {
		return nil, work(ctx)
	}
	declined, err := p.consent.declinedHosts()
	if err != nil {
		return nil, err
	}
	round := p.consent.hosts.NewRound(a.ask)
	stop, err := sidecar.OfferAnswers(a.sockets, func(ctx context.Context, host string) bool {
		return !declined.Covers(host) && round.Decide(ctx, host)
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = stop() }()
	again := false
	return round.Run(ctx, func(ctx context.Context) error {
		if again {
			p.Reporter.notice(a.task + " again, as it failed before it had your answer")
		}
		again = true
		return work(ctx)
	})
}

func (a hostAsker) ask(ctx context.Context, host string) (bool, error) {
	answer, err := a.plan.AskHost(ctx, HostQuestion{Host: host, Task: a.task, Box: a.box})
	if err != nil {
		return false, err
	}
	// The work may end first, and the answer must still be kept.
	if err := a.keep(context.WithoutCancel(ctx), host, answer); err != nil {
		a.plan.Reporter.notice(fmt.Sprintf("your answer about %s holds for this command only: %v", host, err))
	}
	return answer == AllowOnce || answer == AllowForBox || answer == AllowForProject, nil
}
