// Package quietinit stops Bubble Tea from querying the terminal while the
// program loads, which costs every subcommand five seconds on a terminal that
// does not answer.
//
// It works by being initialised first: Go initialises packages in the order of
// their paths as soon as their imports allow, and this one needs only syscall.
// So it must import nothing else.
package quietinit

import "syscall"

var term, hadTerm = syscall.Getenv("TERM")

func init() { _ = syscall.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it first thing in main.
func Restore() {
	if hadTerm {
		_ = syscall.Setenv("TERM", term)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}
