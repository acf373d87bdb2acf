package apache

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a process clear of our console: of its ctrl+c, and of its window being closed.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func setFrozen(*os.Process, bool) error {
	return fmt.Errorf("freezing a process on Windows: %w", errors.ErrUnsupported)
}
