//go:build !unix

package rescue

import "os"

var ignored = []os.Signal{os.Interrupt}
