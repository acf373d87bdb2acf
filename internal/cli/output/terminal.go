package output

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// IsTerminal takes an [io.Reader] or an [io.Writer].
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// TerminalWidth is 0 for anything but a terminal.
func TerminalWidth(stream io.Writer) int {
	if !IsTerminal(stream) {
		return 0
	}
	if width, _, err := term.GetSize(int(stream.(*os.File).Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// WrapAtSpaces keeps a name such as orders-3, an address or a flag whole, so that it can be copied.
func WrapAtSpaces(text string, width int) string {
	var wrapped strings.Builder
	column := 0
	for i, word := range strings.Split(text, " ") {
		switch cells := ansi.StringWidth(word); {
		case i == 0:
			column = cells
		case column+1+cells > width:
			wrapped.WriteByte('\n')
			column = cells
		default:
			wrapped.WriteByte(' ')
			column += 1 + cells
		}
		wrapped.WriteString(word)
	}
	return wrapped.String()
}
