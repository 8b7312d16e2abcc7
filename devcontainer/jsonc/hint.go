package jsonc

// WithHint returns err with a Hint() string method, which tells the user what
// to do next. The packages that read configuration through this one share it.
func WithHint(err error, hint string) error { return hintError{err, hint} }

type hintError struct {
	error
	hint string
}

func (e hintError) Unwrap() error { return e.error }
func (e hintError) Hint() string  { return e.hint }
