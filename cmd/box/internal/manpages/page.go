package main

import (
	"fmt"
	"strings"
)

// A page is one command's help, taken apart.
type page struct {
	name, summary, date string

	description, usage, aliases, examples []string
	commands, flags                       []item
}

type item struct{ term, text string }

// read takes the form that cobra prints: a description, then indented sections.
func (p *page) read(help string) {
	description, sections, _ := strings.Cut(help, "\nUsage:\n")
	p.description = strings.Split(strings.TrimSpace(description), "\n")
	heading := "Usage:"
	for line := range strings.SplitSeq(sections, "\n") {
		line, indented := strings.CutPrefix(line, "  ")
		switch {
		case line == "":
		case !indented:
			heading = line
		case heading == "Usage:":
			p.usage = append(p.usage, line)
		case heading == "Aliases:":
			p.aliases = append(p.aliases, line)
		case heading == "Examples:":
			p.examples = append(p.examples, line)
		case strings.HasSuffix(heading, "Flags:"):
			p.flags = append(p.flags, cutItem(line, "  "))
		default:
			p.commands = append(p.commands, cutItem(line, " "))
		}
	}
}

func cutItem(line, gap string) item {
	term, text, _ := strings.Cut(strings.TrimSpace(line), gap)
	return item{term, strings.TrimSpace(text)}
}

func (p *page) roff() string {
	var w roff
	w.macro(".TH %s 1 %s box \"box manual\"\n.nh\n.ad l", strings.ToUpper(p.name), p.date)
	w.macro(".SH NAME\n%s \\- %s", p.name, escaper.Replace(p.summary))
	w.verbatim("SYNOPSIS", p.usage)
	w.macro(".SH DESCRIPTION")
	for _, line := range p.description {
		if line == "" {
			w.macro(".PP")
		} else {
			w.text(line)
		}
	}
	w.verbatim("ALIASES", p.aliases)
	w.list("COMMANDS", p.commands)
	w.list("OPTIONS", p.flags)
	w.verbatim("EXAMPLES", p.examples)
	w.macro(`.SH "SEE ALSO"`)
	if p.name != "box" {
		w.macro(".BR box (1),")
	}
	for _, sub := range p.commands {
		w.macro(".BR %s (1),", escaper.Replace(p.name+"-"+sub.term))
	}
	w.text("/usr/share/doc/box")
	return w.String()
}

// escaper keeps quotes and dashes as they are typed, so that examples can be pasted.
var escaper = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)

type roff struct{ strings.Builder }

func (w *roff) macro(format string, args ...any) { fmt.Fprintf(&w.Builder, format+"\n", args...) }

// text starts with a character of no width, in case the line starts with a dot.
func (w *roff) text(line string) { w.macro(`\&%s`, escaper.Replace(line)) }

func (w *roff) verbatim(heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	w.macro(".SH %s\n.nf", heading)
	for _, line := range lines {
		w.text(line)
	}
	w.macro(".fi")
}

func (w *roff) list(heading string, items []item) {
	if len(items) > 0 {
		w.macro(".SH %s", heading)
	}
	for _, it := range items {
		w.macro(".TP\n\\fB%s\\fR", escaper.Replace(it.term))
		w.text(it.text)
	}
}
