//go:build unix

package rescue

import (
	"os"
	"syscall"
)

// ignored are the signals that are meant for the program, and the one that
// would stop the rescuer once the shell has taken the terminal back.
var ignored = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTTOU}
