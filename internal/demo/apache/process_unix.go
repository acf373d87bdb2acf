//go:build unix

package apache

import (
	"os"
	"syscall"
)

// detached keeps a process clear of signals to our process group, such as the terminal's ctrl+c.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func setFrozen(p *os.Process, frozen bool) error {
	if frozen {
		return p.Signal(syscall.SIGSTOP)
	}
	return p.Signal(syscall.SIGCONT)
}
