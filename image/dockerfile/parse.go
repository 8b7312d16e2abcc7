package dockerfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

const maxStages = 256

// An instruction is one logical line, with its variables not yet expanded.
type instruction struct {
	at       position
	keyword  string
	flags    []flag
	words    []string
	json     bool
	heredocs []parser.Heredoc
	// trigger is what follows ONBUILD.
	trigger *instruction
}

type flag struct{ name, value string }

func (f flag) unsupported(keyword string) error {
	return refuse("remove the flag, or build the image yourself and name it as the image to use",
		"%s --%s is not supported", keyword, f.name)
}

// An outline is a Dockerfile split into stages.
type outline struct {
	escape  rune
	globals []instruction
	stages  []section
}

type section struct {
	name string
	from instruction
	body []instruction
}

func parseOutline(file, text string) (outline, error) {
	list, escape, err := parse(file, text)
	if err != nil {
		return outline{}, err
	}
	o := outline{escape: escape}
	for _, in := range list {
		switch {
		case in.keyword == "FROM":
			err = o.open(in)
		case len(o.stages) > 0:
			last := &o.stages[len(o.stages)-1]
			last.body = append(last.body, in)
		case in.keyword == "ARG":
			o.globals = append(o.globals, in)
		default:
			err = refuse("start the file with FROM IMAGE", "%.40q comes before the first FROM", in.keyword)
		}
		if err != nil {
			return o, in.at.wrap(err)
		}
	}
	if len(o.stages) == 0 {
		return o, position{file: file}.wrap(refuse("start the file with FROM IMAGE", "there is no FROM"))
	}
	return o, nil
}

func (o *outline) open(from instruction) error {
	s := section{from: from}
	switch {
	case len(o.stages) == maxStages:
		return fmt.Errorf("more than %d stages", maxStages)
	case len(from.words) == 3 && strings.EqualFold(from.words[1], "AS"):
		s.name = from.words[2]
	case len(from.words) != 1:
		return errors.New("want FROM IMAGE or FROM IMAGE AS NAME")
	}
	o.stages = append(o.stages, s)
	return nil
}

// find returns the last of the first n stages that has this name, or -1.
func (o *outline) find(name string, n int) int {
	for i := n - 1; i >= 0 && name != ""; i-- {
		if strings.EqualFold(o.stages[i].name, name) {
			return i
		}
	}
	return -1
}

func parse(file, text string) (list []instruction, escape rune, err error) {
	result, err := parser.Parse(strings.NewReader(text))
	if err != nil {
		at := position{file: file}
		var located *parser.LocationError
		if errors.As(err, &located) && len(located.Locations) > 0 && len(located.Locations[0]) > 0 {
			at.line = located.Locations[0][0].Start.Line
		}
		return nil, 0, at.wrap(err)
	}
	for _, node := range result.AST.Children {
		list = append(list, newInstruction(position{file, node.StartLine}, node))
	}
	return list, result.EscapeToken, nil
}

func newInstruction(at position, node *parser.Node) instruction {
	in := instruction{at: at, keyword: strings.ToUpper(node.Value), json: node.Attributes["json"], heredocs: node.Heredocs}
	for _, text := range node.Flags {
		name, value, _ := strings.Cut(strings.TrimPrefix(text, "--"), "=")
		in.flags = append(in.flags, flag{name, value})
	}
	for next := node.Next; next != nil; next = next.Next {
		if len(next.Children) > 0 {
			trigger := newInstruction(at, next.Children[0])
			trigger.heredocs = node.Heredocs
			in.trigger = &trigger
		}
		in.words = append(in.words, next.Value)
	}
	return in
}

func heredocText(doc parser.Heredoc) string {
	if doc.Chomp {
		return parser.ChompHeredocContent(doc.Content)
	}
	return doc.Content
}

// isHeredoc reports whether word is a marker such as <<EOF and nothing more.
func isHeredoc(word string) bool { return parser.MustParseHeredoc(word) != nil }
