package termtest

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
)

// Screen returns the visible text: a line for each row, without trailing spaces.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Styled returns the visible text with escape sequences for its colours and attributes.
func (t *Terminal) Styled() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.Render()
}

// Cells returns a copy of the screen, row by row. A wide character is followed by a cell of width zero.
func (t *Terminal) Cells() [][]uv.Cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]uv.Cell, t.emulator.Height())
	for y := range rows {
		rows[y] = make([]uv.Cell, t.emulator.Width())
		for x := range rows[y] {
			if cell := t.emulator.CellAt(x, y); cell != nil {
				rows[y][x] = *cell
			}
		}
	}
	return rows
}

// Output returns every byte that the program has written to the terminal.
func (t *Terminal) Output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.output)
}

// WaitFor waits until the screen shows all of the texts at once, and returns that screen.
func (t *Terminal) WaitFor(texts ...string) (string, error) {
	return t.WaitUntil(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// WaitUntil waits for a screen that matches, and returns it. The error names what was awaited, and shows the screen.
func (t *Terminal) WaitUntil(what string, matches func(screen string) bool) (string, error) {
	timeout := time.After(t.timeout)
	for {
		ended := t.ended()
		t.mu.Lock()
		screen, changed := t.emulator.String(), t.changed
		t.mu.Unlock()
		if matches(screen) {
			return screen, nil
		}
		if ended {
			return screen, t.withScreen(fmt.Sprintf("waited for %s, but the program ended (%s)", what, t.cmd.ProcessState))
		}
		select {
		case <-changed:
		case <-t.exited:
		case <-timeout:
			return screen, t.withScreen(fmt.Sprintf("waited %v for %s", t.timeout, what))
		}
	}
}

// Restored waits for the program to end, and reports what it left that would spoil a shell.
func (t *Terminal) Restored() error {
	if _, err := t.Wait(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var left []error
	if t.emulator.IsAltScreen() {
		left = append(left, errors.New("the alternate screen is still on"))
	}
	if t.emulator.CursorHidden() {
		left = append(left, errors.New("the cursor is still hidden"))
	}
	if t.modesAfter != nil && !reflect.DeepEqual(t.modesBefore, t.modesAfter) {
		left = append(left, errors.New("echo or line editing is not as it was"))
	}
	return errors.Join(left...)
}

func (t *Terminal) ended() bool {
	select {
	case <-t.exited:
		return true
	default:
		return false
	}
}

func (t *Terminal) withScreen(problem string) error {
	return fmt.Errorf("%s; the screen shows:\n%s", problem, strings.TrimRight(t.Screen(), "\n"))
}
