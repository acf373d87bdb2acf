//go:build !linux

package apache

import "syscall"

// killedWithParent relies on the janitor alone: only Linux can tie a process to its parent.
func killedWithParent() *syscall.SysProcAttr { return detached() }
