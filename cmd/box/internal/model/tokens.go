//go:build linux

package model

import (
	"maps"
	"regexp"
	"strconv"
)

// A token stands for one piece of the user's work. Later work has higher numbers.
type token int

func (t token) String() string { return "work" + strconv.Itoa(int(t)) }

var tokenPattern = regexp.MustCompile(`work(\d+)\n`)

func tokensIn(text []byte) (found []token) {
	for _, match := range tokenPattern.FindAllSubmatch(text, -1) {
		n, _ := strconv.Atoi(string(match[1]))
		found = append(found, token(n))
	}
	return found
}

// places maps tokens to a place where each was seen.
type places map[token]string

func (p places) add(place string, tokens []token) {
	for _, t := range tokens {
		if p[t] == "" {
			p[t] = place
		}
	}
}

func (p places) without(other places) places {
	rest := maps.Clone(p)
	maps.DeleteFunc(rest, func(t token, _ string) bool { return other[t] != "" })
	return rest
}
