// Manpages writes a manual page for each of box's commands, from what its help
// prints. It is a program of its own so that box carries none of it.
//
//	manpages BOX FOLDER DATE
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: manpages BOX FOLDER DATE")
	}
	m := manual{box: os.Args[1], folder: os.Args[2], date: os.Args[3]}
	if err := m.write(nil, "Run code that nobody has read"); err != nil {
		log.Fatal("manpages: ", err)
	}
}

type manual struct{ box, folder, date string }

// write makes the page of a command, and those of the commands below it.
func (m manual) write(command []string, summary string) error {
	help, err := exec.Command(m.box, append(command, "--help")...).Output()
	if err != nil {
		return fmt.Errorf("box %s --help: %w", strings.Join(command, " "), err)
	}
	p := page{name: strings.Join(append([]string{"box"}, command...), "-"), summary: summary, date: m.date}
	p.read(string(help))
	if len(p.usage) == 0 {
		return fmt.Errorf("the help for %s has no usage line", p.name)
	}
	for _, sub := range p.commands {
		if err := m.write(append(command, sub.term), sub.text); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(m.folder, p.name+".1"), []byte(p.roff()), 0o644) //nolint:gosec // Everyone may read it.
}
