package main

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/charmbracelet/huh"

	_ "box/cmd/box/internal/background" // see there
)

func canAsk() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) && !inBackground() }

func ask(ctx context.Context, field huh.Field) error {
	err := huh.NewForm(huh.NewGroup(field)).WithTheme(huh.ThemeBase()).WithOutput(os.Stderr).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) {
		return exitStatus(128 + int(syscall.SIGINT))
	}
	return err
}

// confirm asks a question whose default answer is no.
func confirm(ctx context.Context, question string) (yes bool, err error) {
	err = ask(ctx, huh.NewConfirm().Title(question).Value(&yes))
	return yes, err
}

func pick(ctx context.Context, title string, choices []string) (picked []string, err error) {
	const maxRows = 15
	field := huh.NewMultiSelect[string]().Title(title).Options(huh.NewOptions(choices...)...).Height(min(len(choices), maxRows) + 2)
	err = ask(ctx, field.Value(&picked))
	return picked, err
}
