//go:build unix

package termtest

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// controlWith makes tty the program's controlling terminal, even if its input and outputs go elsewhere.
func controlWith(cmd *exec.Cmd, tty *os.File) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3 + len(cmd.ExtraFiles)}
	cmd.ExtraFiles = append(cmd.ExtraFiles, tty)
}

// killGroup ends what the program left running in its terminal, such as an editor.
func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

func hasUnreadInput(tty *os.File) (unread bool) {
	conn, err := tty.SyscallConn()
	if err != nil {
		return false
	}
	_ = conn.Control(func(fd uintptr) { // a closed terminal has no input
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(polled, 0)
		unread = errors.Is(err, unix.EINTR) || polled[0].Revents == unix.POLLIN
	})
	return unread
}
