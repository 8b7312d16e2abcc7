// Package lists treats short slices as sets.
package lists

import "slices"

// Union returns the strings of all lists, sorted and without duplicates.
// The result is never nil, so in JSON it is always an array.
func Union(lists ...[]string) []string {
	all := append([]string{}, slices.Concat(lists...)...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns a copy of list that has no element of the others.
func Without[T comparable](list []T, others ...[]T) []T {
	all := slices.Concat(others...)
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return slices.Contains(all, v) })
}

// Join returns first, followed by the elements of second that it lacks.
func Join[T comparable](first, second []T) []T { return slices.Concat(first, Without(second, first)) }

// Distinct returns a copy of list with only the first of each element.
func Distinct[T comparable](list []T) (firsts []T) {
	seen := map[T]bool{}
	for _, v := range list {
		if !seen[v] {
			firsts, seen[v] = append(firsts, v), true
		}
	}
	return firsts
}
