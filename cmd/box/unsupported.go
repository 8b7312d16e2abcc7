//go:build !linux

package main

import (
	"fmt"
	"os"
	"runtime"
)

func main() {
	where := "a Linux VM"
	if runtime.GOOS == "windows" {
		where = "WSL2, or in a Linux VM"
	}
	fmt.Fprintf(os.Stderr, "box: error: box needs Linux\nbox: hint: install and run it in %s\n", where)
	if len(os.Args) > 1 && (os.Args[1] == "run" || os.Args[1] == "shell") {
		os.Exit(125) // 1 could be mistaken for the command's status
	}
	os.Exit(1)
}
