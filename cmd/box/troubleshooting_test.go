//go:build linux

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	// The troubleshooting page quotes messages in the first column of its tables.
	messageCell   = regexp.MustCompile("(?m)^\\| (`[^|]*)\\|")
	quotedMessage = regexp.MustCompile("`([^`]+)`")
	// A word in capitals stands for what is filled in at run time.
	placeholder = regexp.MustCompile(`\b[A-Z]+\b`)
)

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	page, err := os.ReadFile("../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	var source strings.Builder
	forEachMessage(t, func(_, text string) { source.WriteString(text + "\n") })

	cells := messageCell.FindAllStringSubmatch(string(page), -1)
	if len(cells) < 30 {
		t.Errorf("found only %d rows with messages", len(cells))
	}
	for _, cell := range cells {
		for _, quote := range quotedMessage.FindAllStringSubmatch(cell[1], -1) {
			for _, fragment := range placeholder.Split(quote[1], -1) {
				if !strings.Contains(source.String(), strings.TrimSpace(fragment)) {
					t.Errorf("the page quotes %q, but no message has %q", quote[1], fragment)
				}
			}
		}
	}
}
