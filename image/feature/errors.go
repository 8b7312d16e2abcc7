package feature

import "box/worktree/hint"

func problem(next, format string, args ...any) error { return hint.Errorf(next, format, args...) }
