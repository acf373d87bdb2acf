package cli

import (
	"io"
	"os"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/cli/output"
	"kwhere/internal/text/safetext"
	"kwhere/kafka"
)

// console lets several goroutines write whole lines to the standard streams,
// and keeps a progress line on a terminal out of their way.
type console struct {
	Streams
	outIsTerminal, showsProgress bool
	// delays, if set, tells what holds the command up.
	delays func() []kafka.Delay

	mu      sync.Mutex
	shown   bool
	midLine bool
}

func newConsole(streams Streams) *console {
	return &console{
		Streams: streams, outIsTerminal: output.IsTerminal(streams.Out),
		showsProgress: output.IsTerminal(streams.Err) && os.Getenv("TERM") != "dumb",
	}
}

func (c *console) streams() Streams {
	return Streams{Out: consoleStream{c, c.Out, c.outIsTerminal}, Err: consoleStream{c, c.Err, true}}
}

type consoleStream struct {
	*console
	to       io.Writer
	onScreen bool
}

// Unwrap lets a printer find out whether it writes to a terminal.
func (s consoleStream) Unwrap() io.Writer { return s.to }

func (s consoleStream) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onScreen && len(b) > 0 {
		s.draw("")
		s.midLine = b[len(b)-1] != '\n'
	}
	return s.to.Write(b)
}

// show replaces the progress line. An empty one removes it.
func (c *console) show(line string) {
	if !c.showsProgress {
		return
	}
	if line != "" && c.delays != nil {
		if delays := c.delays(); len(delays) > 0 {
			line = delays[0].Summary() + " · " + line
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(ansi.Truncate(safetext.Line(line), output.TerminalWidth(c.Err)-1, "…"))
}

func (c *console) draw(line string) {
	if !c.midLine && (c.shown || line != "") {
		_, _ = io.WriteString(c.Err, "\r"+line+ansi.EraseLineRight) // a lost progress line is no failure
		c.shown = line != ""
	}
}
