package jsonc

import "strings"

// Suggest returns the known word that word is most likely a misspelling of. It ignores case. It allows
// one edit for a known word of up to four letters, and two for a longer one.
func Suggest(word string, known []string) (string, bool) {
	word = strings.ToLower(word)
	best, least := "", 3
	for _, candidate := range known {
		if gap := len(word) - len(candidate); gap > 2 || gap < -2 {
			continue
		}
		distance := editDistance(word, strings.ToLower(candidate))
		if distance < least && (distance < 2 || len(candidate) > 4) {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			replace := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			d[i][j] = min(replace, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
