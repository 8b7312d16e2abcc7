package feature

import (
	"fmt"

	"box/devcontainer/jsonc"
)

// hinted is an error that tells the user what to do next.
type hinted interface {
	error
	Hint() string
}

func problem(hint, format string, args ...any) error {
	return jsonc.WithHint(fmt.Errorf(format, args...), hint)
}
