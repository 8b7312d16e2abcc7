package devcontainer

import (
	"errors"
	"regexp"
	"strings"
)

// composeReference matches $$, $NAME, or ${NAME up to and including its operator.
var composeReference = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(:?[-+?])?)`)

// maxComposeText limits the total text read from Compose files, where an alias can repeat one long
// value many times.
const maxComposeText = 4 << 20

// text reads a scalar as Compose would with no variable set.
func (c *compose) text(n node, field string) string {
	if c.bytesUsed += len(n.raw()); c.bytesUsed > maxComposeText {
		c.fail(n, errors.New("the service is larger than 4 MiB with its aliases spelt out"))
		return ""
	}
	if !n.isNull() && !n.isScalar() || strings.Contains(n.raw(), "\x00") {
		c.fail(n, errors.New(field+" must be a string"))
		return ""
	}
	return interpolate(n.raw(), func(name string) { c.ignore("${"+name+"}", hostVariableReason(name)) })
}

// interpolate replaces each variable with its default, and calls unset with its name. It runs in linear
// time and accepts any text. compose-go's template package does neither: it is quadratic in the number
// of defaults, and fails on ${NAME:?}.
func interpolate(text string, unset func(name string)) string {
	var out strings.Builder
	// A default is kept by dropping only the braces around it, so nesting needs no recursion.
	open := 0
	literal := func(s string) {
		dropped := min(open, strings.Count(s, "}"))
		open -= dropped
		out.WriteString(strings.Replace(s, "}", "", dropped))
	}
	for {
		m := composeReference.FindStringSubmatchIndex(text)
		if m == nil {
			literal(text)
			return out.String()
		}
		literal(text[:m[0]])
		match, rest := text[m[0]:m[1]], text[m[1]:]
		switch {
		case match == "$$":
			out.WriteByte('$')
		case m[2] >= 0:
			unset(text[m[2]:m[3]])
		case strings.HasSuffix(match, "-"):
			unset(text[m[4]:m[5]])
			open++
		default:
			unset(text[m[4]:m[5]])
			rest = afterClosingBrace(rest)
		}
		text = rest
	}
}

func afterClosingBrace(text string) string {
	depth := 1
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return text[i+1:]
			}
		}
	}
	return ""
}
