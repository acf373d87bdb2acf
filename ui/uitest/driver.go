// Package uitest drives a shell in a test, without a terminal.
package uitest

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"kwhere/ui"
)

const waitTimeout = 90 * time.Second

// Driver presses keys and reads the screen. It runs no Bubble Tea commands, so nothing quits or starts an editor.
type Driver struct {
	t     testing.TB
	shell *ui.Shell
}

// New starts at 80x24.
func New(t testing.TB, shell *ui.Shell) *Driver {
	d := &Driver{t, shell}
	d.Resize(80, 24)
	return d
}

// Resize changes the terminal's size.
func (d *Driver) Resize(width, height int) { d.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// Press presses keys by their names, such as "j", "enter" and "ctrl+e".
func (d *Driver) Press(keys ...string) {
	d.t.Helper()
	for _, name := range keys {
		d.send(d.key(name))
	}
}

func (d *Driver) key(name string) ui.Key {
	d.t.Helper()
	for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
		if kind != tea.KeyRunes && kind.String() == name {
			return ui.Key{Type: kind, Runes: []rune(name)[:strings.Count(name, " ")]}
		}
	}
	if len([]rune(name)) != 1 {
		d.t.Fatalf("there is no key %q", name)
	}
	return ui.Key{Type: tea.KeyRunes, Runes: []rune(name)}
}

// Type types text.
func (d *Driver) Type(text string) { d.send(ui.Key{Type: tea.KeyRunes, Runes: []rune(text)}) }

// Paste pastes text.
func (d *Driver) Paste(text string) {
	d.send(ui.Key{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
}

func (d *Driver) send(msg tea.Msg) {
	d.shell.Update(msg)
	d.shell.Frame() // as Bubble Tea does; widgets learn their size from it
}

// Screen is the text of the present frame.
func (d *Driver) Screen() string {
	var screen strings.Builder
	for _, line := range d.shell.Frame() {
		screen.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return screen.String()
}

// WaitUntil lets data arrive until the screen is as wanted, and returns it.
func (d *Driver) WaitUntil(what string, wanted func(screen string) bool) string {
	d.t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(5 * time.Millisecond) {
		d.shell.Update(ui.Refresh{})
		screen := d.Screen()
		if wanted(screen) {
			return screen
		}
		if time.Now().After(deadline) {
			d.t.Fatalf("the screen never showed %s:\n%s", what, screen)
		}
	}
}

// WaitFor waits until the screen has all the phrases. Runs of white space, line ends too, count as one space.
func (d *Driver) WaitFor(phrases ...string) string {
	d.t.Helper()
	return d.WaitUntil(`"`+strings.Join(phrases, `" and "`)+`"`, func(screen string) bool {
		screen = squeeze(screen)
		for _, phrase := range phrases {
			if !strings.Contains(screen, squeeze(phrase)) {
				return false
			}
		}
		return true
	})
}

// WaitGone waits until the screen lacks a phrase.
func (d *Driver) WaitGone(phrase string) string {
	d.t.Helper()
	return d.WaitUntil(`anything but "`+phrase+`"`, func(screen string) bool { return !strings.Contains(squeeze(screen), squeeze(phrase)) })
}

// squeeze also drops the borders of dialogs and panes, so that wrapped text can be matched.
func squeeze(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "│", " ")), " ")
}
