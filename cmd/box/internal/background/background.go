// Package background tells lipgloss the terminal's colour before bubbletea's
// init can ask the terminal, which stalls for five seconds if it doesn't
// answer and eats typed-ahead input if it does. Packages are initialized in
// the order of their paths, and this one's comes first.
package background

import "github.com/charmbracelet/lipgloss"

func init() { lipgloss.SetHasDarkBackground(true) }
