package cli

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// isTerminal takes an [io.Reader] or an [io.Writer].
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalWidth is 0 for anything but a terminal.
func terminalWidth(stream io.Writer) int {
	if !isTerminal(stream) {
		return 0
	}
	if width, _, err := term.GetSize(int(stream.(*os.File).Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// wrapAtSpaces keeps a name such as orders-3, an address or a flag whole, so that it can be copied.
func wrapAtSpaces(text string, width int) string {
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
