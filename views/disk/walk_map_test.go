package disk

import (
	"testing"

	"kwhere/themes"
)

func TestFileMapShowsEvenOneByteOfAGigabyte(t *testing.T) {
	for position, want := range map[int64][2]string{
		0:         {"▇▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁", "└ here     1 GiB"},
		1 << 29:   {"▁▁▁▁▁▁▁▁▇▁▁▁▁▁▁▁", "0       └ here"},
		1<<30 - 1: {"▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▇", "0         here ┘"},
	} {
		m := fileMap{size: 1 << 30, left: "0", right: "1 GiB"}
		m.point(position, position+1, themes.Accent, "here")
		if got := [2]string{m.draw(16).String(), m.axis(16).String()}; got != want {
			t.Errorf("byte %d is drawn as %q, want %q", position, got, want)
		}
	}
}
