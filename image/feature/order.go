package feature

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A node is a Feature in the dependency graph.
type node struct {
	Feature
	names    []string // its current name and its legacy names
	after    []*node
	priority int
}

// same reports whether two nodes install the same thing. Two different local folders never do.
func (n *node) same(other *node) bool {
	return n.Digest == other.Digest && slices.Equal(n.options, other.options) &&
		(n.at == other.at || n.at.host != "" && other.at.host != "")
}

// installOrder sorts Features as the specification says. Each round looks at the Features whose
// dependencies are installed, and takes those with the highest priority.
func installOrder(waiting []*node, override []string) ([]Feature, error) {
	applyOrderRules(waiting, override)
	isWaiting := func(n *node) bool { return slices.Contains(waiting, n) }
	var order []Feature
	for len(waiting) > 0 {
		round := slices.DeleteFunc(slices.Clone(waiting), func(n *node) bool { return slices.ContainsFunc(n.after, isWaiting) })
		if len(round) == 0 {
			return nil, cycleError(waiting[0], isWaiting)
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

// applyOrderRules applies installsAfter and overrideFeatureInstallOrder. Neither adds a Feature.
func applyOrderRules(nodes []*node, override []string) {
	for _, n := range nodes {
		for _, text := range n.source.def.list("installsAfter") {
			name := nameOf(text)
			for _, other := range nodes {
				if slices.Contains(other.names, name) && other.at.name != n.at.name && !slices.Contains(n.after, other) {
					n.after = append(n.after, other)
				}
			}
		}
		if n.at.kind == bundle {
			// Bundles go last, so that they can use the project's tools, and so that adding one doesn't
			// rebuild the Features' layers.
			n.priority = -1
		} else if i := slices.IndexFunc(override, func(text string) bool { return slices.Contains(n.names, nameOf(text)) }); i >= 0 {
			n.priority = len(override) - i
		}
	}
}

func compare(a, b *node) int {
	return cmp.Or(
		b.priority-a.priority,
		strings.Compare(sortKey(a.at.name), sortKey(b.at.name)),
		strings.Compare(a.at.String(), b.at.String()),
		strings.Compare(assignments(a.options...), assignments(b.options...)),
	)
}

// sortKey makes names sort as with the reference CLI's localeCompare: ignoring case, and with
// underscores before other punctuation.
func sortKey(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", " ") }

// cycleError names the Features in a dependency cycle, but not those that merely depend on it.
func cycleError(n *node, isWaiting func(*node) bool) error {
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
