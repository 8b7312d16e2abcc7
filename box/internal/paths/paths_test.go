package paths

import "testing"

func TestHomeNeverHoldsTheProject(t *testing.T) {
	for project, want := range map[string]string{"/home/ann/shop": "/home/box", "/home/boxer": "/home/box", "/home/box": "/home/box-home", "/home/box/shop": "/home/box-home"} {
		if got := Home(project); got != want {
			t.Errorf("Home(%s) = %s, want %s", project, got, want)
		}
	}
}
