// Package fuzztest gives fuzz tests a short run that is the same every time, as
// part of "go test". Go's own engine can't be seeded, and needs every dependency
// built again; "make fuzz" runs that.
package fuzztest

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

const variants = 1000

// token splits a seed into words. Changing whole words keeps more inputs valid than changing bytes does.
var token = regexp.MustCompile(`(?s)\w+|.`)

var awkward = []string{
	"", " ", "\n", "\x00", "\x1b", "\xff", "é", "/", "..", "*", "~", ":", "@", "%2e", "%2F", `\`, `\u0000`, `"`, "${",
	"0", "-1", "65536", "1e999", "9223372036854775807", "null", "true", "[]", "{}",
}

// Variants returns the seeds, and a thousand inputs made by small edits to them.
// Under -fuzz it returns only the seeds.
func Variants(seeds ...string) []string {
	if flag.Lookup("test.fuzz").Value.String() != "" {
		return seeds
	}
	var split [][]string
	for _, seed := range seeds {
		split = append(split, token.FindAllString(seed, -1))
	}
	words := slices.Concat(split...)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // It has to repeat.
	inputs := slices.Clone(seeds)
	for i := range variants {
		tokens := slices.Clone(split[i%len(split)])
		for range 1 + random.IntN(3) {
			from := [][]string{words, awkward}[random.IntN(2)]
			start := random.IntN(len(tokens) + 1)
			end := min(start+random.IntN(2), len(tokens))
			tokens = slices.Replace(tokens, start, end, from[random.IntN(len(from))])
		}
		inputs = append(inputs, strings.Join(tokens, ""))
	}
	return inputs
}
