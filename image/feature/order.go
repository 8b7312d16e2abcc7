package feature

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A node is a Feature that waits for its turn.
type node struct {
	Feature
	names    []string // its own, and those it had before
	after    []*node
	priority int
}

// same reports whether installing one makes the other needless. Two folders are always distinct.
func (n *node) same(other *node) bool {
	return n.Digest == other.Digest && slices.Equal(n.options, other.options) &&
		(n.at == other.at || n.at.host != "" && other.at.host != "")
}

// installOrder is the specification's sort. Each round takes, of the Features
// that wait for no other, those with the highest priority.
func installOrder(waiting []*node, override []string) ([]Feature, error) {
	rank(waiting, override)
	isWaiting := func(n *node) bool { return slices.Contains(waiting, n) }
	var order []Feature
	for len(waiting) > 0 {
		round := slices.DeleteFunc(slices.Clone(waiting), func(n *node) bool { return slices.ContainsFunc(n.after, isWaiting) })
		if len(round) == 0 {
			return nil, circle(waiting[0], isWaiting)
		}
		slices.SortFunc(round, compare)
		for _, n := range round {
			if n.priority == round[0].priority {
				order = append(order, n.Feature)
				waiting = slices.DeleteFunc(waiting, func(other *node) bool { return other == n })
			}
		}
	}
	return order, nil
}

// rank applies installsAfter and the override. Neither adds a Feature.
func rank(nodes []*node, override []string) {
	for _, n := range nodes {
		for _, text := range n.source.list("installsAfter") {
			name := nameOf(text)
			for _, other := range nodes {
				if slices.Contains(other.names, name) && other.at.name != n.at.name && !slices.Contains(n.after, other) {
					n.after = append(n.after, other)
				}
			}
		}
		if n.at.kind == bundle {
			// Last, so that it can use the project's tools and adding one keeps their layers.
			n.priority = -1
		} else if i := slices.IndexFunc(override, func(text string) bool { return slices.Contains(n.names, nameOf(text)) }); i >= 0 {
			n.priority = len(override) - i
		}
	}
}

func compare(a, b *node) int {
	return cmp.Or(
		b.priority-a.priority,
		strings.Compare(collated(a.at.name), collated(b.at.name)),
		strings.Compare(a.at.String(), b.at.String()),
		strings.Compare(assignments(a.options...), assignments(b.options...)),
	)
}

// collated sorts names as the reference CLI's localeCompare does: without
// regard to case, and with underscores before other punctuation.
func collated(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", " ") }

// circle names the Features that wait for each other, and not those that only wait for them.
func circle(n *node, isWaiting func(*node) bool) error {
	var trail []*node
	for !slices.Contains(trail, n) {
		trail = append(trail, n)
		n = n.after[slices.IndexFunc(n.after, isWaiting)]
	}
	var chain string
	for _, member := range trail[slices.Index(trail, n):] {
		chain += fmt.Sprintf("%q after ", member.Ref)
	}
	return problem("remove one of these from a dependsOn or installsAfter", "the Features can't be put in order: %s%q", chain, n.Ref)
}
