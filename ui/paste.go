package ui

import (
	"bytes"
	"crypto/rand"
	"os"
	"runtime"
	"sync"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"
)

// A terminal puts these around pasted text.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// pasteReader takes long pastes out of the terminal's input. Bubble Tea copies all that it has of a paste for each 256 bytes
// that it reads, which takes seconds for a megabyte. It gets a token in place of the text, which restore swaps back.
//
// Bubble Tea calls Read only when the terminal has input, so Read may hold nothing back but an unfinished paste.
type pasteReader struct {
	*os.File
	token   string
	pasting bool
	pasted  []byte

	mu       sync.Mutex
	finished [][]byte
}

// PasteOptions have a program take a paste in time proportional to its length.
func PasteOptions() []tea.ProgramOption {
	if !readsStandardInput() {
		return nil
	}
	r := newPasteReader(os.Stdin)
	return []tea.ProgramOption{tea.WithInput(r), tea.WithFilter(r.restore)}
}

// readsStandardInput is false where Bubble Tea opens the terminal itself, or reads the events of a Windows console.
func readsStandardInput() bool {
	return runtime.GOOS != "windows" && term.IsTerminal(int(os.Stdin.Fd()))
}

func newPasteReader(terminal *os.File) *pasteReader {
	return &pasteReader{File: terminal, token: rand.Text()}
}

func (r *pasteReader) Read(p []byte) (int, error) {
	if !r.pasting {
		n, err := r.File.Read(p)
		return len(r.holdOpenPaste(p[:n])), err
	}
	standIn := pasteStart + r.token + pasteEnd
	n, err := r.File.Read(p[:len(p)-len(standIn)])
	searched := max(len(r.pasted)-len(pasteEnd), 0)
	r.pasted = append(r.pasted, p[:n]...)
	end := bytes.Index(r.pasted[searched:], []byte(pasteEnd))
	if end < 0 {
		return 0, err
	}
	text, rest := r.pasted[:searched+end], r.pasted[searched+end+len(pasteEnd):]
	r.mu.Lock()
	r.finished = append(r.finished, text)
	r.mu.Unlock()
	r.pasting, r.pasted = false, nil
	return copy(p, standIn+string(r.holdOpenPaste(rest))), err
}

// holdOpenPaste returns the input before a paste that does not end in it.
func (r *pasteReader) holdOpenPaste(input []byte) []byte {
	start := bytes.LastIndex(input, []byte(pasteStart))
	if start < 0 || bytes.Contains(input[start:], []byte(pasteEnd)) {
		return input
	}
	r.pasting, r.pasted = true, bytes.Clone(input[start+len(pasteStart):])
	return input[:start]
}

func (r *pasteReader) restore(_ tea.Model, msg tea.Msg) tea.Msg {
	key, ok := msg.(Key)
	if !ok || !key.Paste || string(key.Runes) != r.token {
		return msg
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key.Runes, r.finished[0] = bytes.Runes(r.finished[0]), nil
	r.finished = r.finished[1:]
	return key
}
