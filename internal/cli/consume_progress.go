package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"kwhere/internal/human"
)

// console lets several goroutines write whole lines to the standard streams,
// and keeps a progress line on a terminal out of their way.
type console struct {
	Streams
	outIsTerminal bool

	mu      sync.Mutex
	shown   bool
	midLine bool
}

func newConsole(streams Streams) *console {
	return &console{Streams: streams, outIsTerminal: terminalWidth(streams.Out) > 0}
}

// terminalWidth is 0 for anything but a terminal.
func terminalWidth(stream io.Writer) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func (c *console) streams() Streams {
	return Streams{Out: consoleStream{c, c.Out, c.outIsTerminal}, Err: consoleStream{c, c.Err, true}}
}

type consoleStream struct {
	*console
	to       io.Writer
	onScreen bool
}

func (s consoleStream) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onScreen && len(b) > 0 {
		s.draw("")
		s.midLine = b[len(b)-1] != '\n'
	}
	return s.to.Write(b)
}

func (c *console) show(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(line)
}

func (c *console) draw(line string) {
	if !c.midLine && (c.shown || line != "") {
		_, _ = io.WriteString(c.Err, "\r"+line+ansi.EraseLineRight) // a lost progress line is no failure
		c.shown = line != ""
	}
}

// showProgress keeps a line on standard error up to date, if that is a terminal, until stop is called.
func (c *consumer) showProgress() (stop func()) {
	if terminalWidth(c.console.Err) == 0 || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	started, done := time.Now(), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer c.console.show("")
		for {
			select {
			case <-done:
				return
			case <-time.After(500 * time.Millisecond):
			}
			line := "reading " + c.scan.Progress(started).String()
			if c.filter != nil && !c.set.Changed("last") { // which prints at its end
				line += " · " + human.Plural(c.printed.Load(), "match")
			}
			c.console.show(ansi.Truncate(line, terminalWidth(c.console.Err)-1, "…"))
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
