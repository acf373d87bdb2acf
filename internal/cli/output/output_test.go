package output

import (
	"os"
	"syscall"
	"testing"

	"kwhere/internal/text/safetext"
)

func TestAClosedPipeIsKnownOnEverySystem(t *testing.T) {
	for _, c := range []struct {
		goos   string
		errno  syscall.Errno
		closed bool
	}{{"linux", syscall.EPIPE, true}, {"linux", 109, false}, {"windows", 109, true}, {"windows", 232, true}, {"windows", 112, false}} {
		if got := isClosedPipe(&os.PathError{Op: "write", Path: "/dev/stdout", Err: c.errno}, c.goos); got != c.closed {
			t.Errorf("error %d on %s counts as a closed pipe: %t", c.errno, c.goos, got)
		}
	}
}

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@cmd": "'@cmd", "-x": "'-x", "+a": "'+a", "\t=1": "'\t=1", "-12": "-12", "a=b": "a=b", "": "",
	} {
		if got := safetext.Cell(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
