package dockerfile

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// A chmod is a valid --chmod value, or "" for none. Docker's classic builder
// lacks the flag, so the files are packed with the modes it would give them.
type chmod string

var (
	chmodSyntax = lazyRegexp(`^(|0*[0-7]{1,4}|[ugoa]*[-+=][rwxX]*(,[ugoa]*[-+=][rwxX]*){0,8})$`)
	chmodClause = lazyRegexp(`([ugoa]*)([-+=])([rwxX]*)`)
)

func parseChmod(text string) (chmod, error) {
	if !chmodSyntax().MatchString(text) || len(text) > 64 {
		return "", fmt.Errorf("invalid --chmod=%.80q: want a mode such as 755 or u+x", text)
	}
	return chmod(text), nil
}

func (c chmod) octal() (fs.FileMode, bool) {
	bits, err := strconv.ParseUint(string(c), 8, 12)
	if err != nil {
		return 0, false
	}
	return fs.FileMode(bits), true
}

// apply returns the new mode. The setuid, setgid and sticky bits use tar's values, not those of package
// fs.
func (c chmod) apply(mode fs.FileMode) fs.FileMode {
	if bits, ok := c.octal(); ok {
		return mode.Type() | bits
	}
	for _, clause := range chmodClause().FindAllStringSubmatch(string(c), -1) {
		who := bitsFor(clause[1], "ugoa", 0o700, 0o070, 0o007, 0o777)
		if who == 0 {
			who = 0o777
		}
		what := bitsFor(clause[3], "rwx", 0o444, 0o222, 0o111)
		if strings.Contains(clause[3], "X") && (mode.IsDir() || mode&0o111 != 0) {
			what |= 0o111
		}
		switch clause[2] {
		case "+":
			mode |= who & what
		case "-":
			mode &^= who & what
		default:
			mode = mode&^who | who&what
		}
	}
	return mode
}

// bitsFor adds up the values of those letters that text contains.
func bitsFor(text, letters string, values ...fs.FileMode) (bits fs.FileMode) {
	for i, letter := range letters {
		if strings.ContainsRune(text, letter) {
			bits |= values[i]
		}
	}
	return bits
}
