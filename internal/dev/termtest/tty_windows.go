package termtest

import (
	"os"
	"os/exec"
)

// These are never reached: opening a pseudo-terminal fails first.

func controlWith(*exec.Cmd, *os.File) {}

func killGroup(*os.Process) {}

func hasUnreadInput(*os.File) bool { return false }
