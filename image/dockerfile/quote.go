package dockerfile

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLine is below the 64 KiB at which the engines' parsers stop reading.
const maxLine = 65000

var bareWord = lazyRegexp(`^[\w./*][\w./*:@+,-]*$`)

// quote returns a word that expands to value. It uses single quotes, which all the builders parse the
// same way.
func quote(value string) string {
	if bareWord().MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'"'"'`) + "'"
}

func quoteAll(values []string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = quote(value)
	}
	return words
}

// jsonList writes words as one line, in which no parser finds a flag or a heredoc.
// Unlike encoding/json it leaves && and > readable for the build's log.
func jsonList(words []string) string {
	var b strings.Builder
	b.WriteByte('[')
	for i, word := range words {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteByte('"')
		for at, r := range word {
			switch {
			case r == '"' || r == '\\':
				b.WriteString(`\` + string(r))
			case r == '\n':
				b.WriteString(`\n`)
			case unicode.IsControl(r) || strings.HasPrefix(word[at:], "<<"):
				fmt.Fprintf(&b, `\u%04x`, r)
			default:
				b.WriteRune(r)
			}
		}
		b.WriteByte('"')
	}
	return b.String() + "]"
}

func breaksLine(r rune) bool { return r == '\n' || r == '\r' || r == 0 }

// checkLine returns an error unless every parser would read line as one instruction.
func checkLine(line string) error {
	switch {
	case len(line) > maxLine:
		return refuse("move the text to a file, and COPY that", "the instruction is longer than %d bytes", maxLine)
	case strings.ContainsFunc(line, breaksLine) || !utf8.ValidString(line):
		return refuse("keep the value to one line of text", "a value contains a line break or binary data")
	}
	return nil
}
