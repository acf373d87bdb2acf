package apache

import "syscall"

// killedWithParent has the kernel kill a process when we end, even if the janitor is killed along with us.
func killedWithParent() *syscall.SysProcAttr {
	attributes := detached()
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}
