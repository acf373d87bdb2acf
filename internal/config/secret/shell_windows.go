package secret

import (
	"context"
	"os/exec"
	"syscall"
)

// shell passes the command line as it is, since cmd.exe does not undo Go's quoting.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + command + `"`}
	return cmd
}
