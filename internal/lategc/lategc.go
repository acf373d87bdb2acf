// Package lategc puts off the first garbage collection, so that a short
// subcommand has none. Import it from main for that effect.
//
// Libraries allocate over 4 MiB while the program loads, the JSON Schema
// validator most of all, and that is where Go first collects. Skipping that
// collection saves a fifth of the processor time of a start, for 2 MB of memory:
// "kwhere --version" takes 16.7 ms in place of 21.2, as the mean of 400 runs.
//
// It must be initialised before them, so it imports only what they need too.
// See package quietinit for the order.
package lategc

import (
	"os"
	"runtime"
	"runtime/debug"
)

// startPercent has the first collection come at 12 MiB: Go scales its 4 MiB by this.
const startPercent = 300

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(startPercent)
	// The first collection finds this object unused. A pointer keeps it from sharing a block with others.
	runtime.AddCleanup(new(*byte), restore, usual)
}

// restore leaves alone a pace that a subcommand has chosen since.
func restore(usual int) {
	if current := debug.SetGCPercent(usual); current != startPercent {
		debug.SetGCPercent(current)
	}
}
