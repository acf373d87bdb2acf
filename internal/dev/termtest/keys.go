package termtest

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// sequences is what xterm sends, under Bubble Tea's names for the keys.
var sequences = map[string]string{
	"enter": "\r", "tab": "\t", "shift+tab": "\x1b[Z", "esc": "\x1b", "space": " ", "backspace": "\x7f",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"shift+up": "\x1b[1;2A", "shift+down": "\x1b[1;2B", "shift+right": "\x1b[1;2C", "shift+left": "\x1b[1;2D",
	"ctrl+up": "\x1b[1;5A", "ctrl+down": "\x1b[1;5B", "ctrl+right": "\x1b[1;5C", "ctrl+left": "\x1b[1;5D",
	"home": "\x1b[H", "end": "\x1b[F", "insert": "\x1b[2~", "delete": "\x1b[3~", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
	"f1": "\x1bOP", "f2": "\x1bOQ", "f3": "\x1bOR", "f4": "\x1bOS", "f5": "\x1b[15~", "f6": "\x1b[17~",
	"f7": "\x1b[18~", "f8": "\x1b[19~", "f9": "\x1b[20~", "f10": "\x1b[21~", "f11": "\x1b[23~", "f12": "\x1b[24~",
}

// Type sends text at once, as very fast typing does.
func (t *Terminal) Type(text string) error { return t.send(text) }

// Paste sends text as a bracketed paste.
func (t *Terminal) Paste(text string) error { return t.send("\x1b[200~" + text + "\x1b[201~") }

// Press presses keys one after the other: single characters, and names such as enter, esc, down, ctrl+c or alt+x.
func (t *Terminal) Press(keys ...string) error {
	for _, key := range keys {
		sequence, ok := sequenceOf(key)
		if !ok {
			return fmt.Errorf("there is no key %q", key)
		}
		if err := t.send(sequence); err != nil {
			return err
		}
	}
	return nil
}

func sequenceOf(key string) (string, bool) {
	if sequence, ok := sequences[key]; ok {
		return sequence, true
	}
	if rest, ok := strings.CutPrefix(key, "alt+"); ok {
		sequence, ok := sequenceOf(rest)
		return "\x1b" + sequence, ok
	}
	if rest, ok := strings.CutPrefix(key, "ctrl+"); ok && len(rest) == 1 && rest[0] >= '@' && rest[0] <= 'z' {
		return string(rest[0] & 0x1f), true
	}
	return key, utf8.RuneCountInString(key) == 1
}

// send first lets the program read what came before. Otherwise esc and then j could arrive together, as alt+j.
func (t *Terminal) send(input string) error {
	for deadline := time.Now().Add(t.timeout); hasUnreadInput(t.tty); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return t.withScreen(fmt.Sprintf("the program has read no key for %v", t.timeout))
		}
	}
	if t.ended() {
		return t.withScreen(fmt.Sprintf("cannot send %q: the program ended (%s)", input, t.cmd.ProcessState))
	}
	_, err := t.keyboard.WriteString(input)
	return err
}
