package ui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"

	"kwhere/themes"
)

// Input is one line of editable text. The zero value is empty and ready.
type Input struct {
	// Secret shows dots in place of the text.
	Secret bool
	// Placeholder shows while the text is empty.
	Placeholder string
	// Changed, if set, is called after a key has changed the text.
	Changed func()

	editor *textinput.Model
}

func (in *Input) model() *textinput.Model {
	if in.editor == nil {
		in.editor = new(textinput.New())
		in.editor.Cursor.SetMode(cursor.CursorStatic)
		in.editor.Focus()
	}
	return in.editor
}

// The editor drops or replaces control characters, which would change a pasted
// value unseen. So they stand in it as characters of a private-use plane.
const privatePlane = 0x100000

func droppedByEditor(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }

func hide(r rune) rune {
	if droppedByEditor(r) {
		return privatePlane + r
	}
	return r
}

func reveal(r rune) rune {
	if r >= privatePlane && droppedByEditor(r-privatePlane) {
		return r - privatePlane
	}
	return r
}

// Value is the text.
func (in *Input) Value() string { return strings.Map(reveal, in.model().Value()) }

// Set replaces the text, and puts the cursor at its end.
func (in *Input) Set(text string) {
	in.model().SetValue(strings.Map(hide, text))
	in.editor.CursorEnd()
}

// Press edits the text, with the usual keys of a shell.
func (in *Input) Press(key Key) {
	if key.Paste {
		// Terminals paste a line end as a carriage return.
		pasted := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(key.Runes))
		key.Runes = []rune(strings.Map(hide, pasted))
	}
	before := in.model().Value()
	*in.editor, _ = in.editor.Update(key)
	if in.Changed != nil && in.editor.Value() != before {
		in.Changed()
	}
}

// Render draws the part around the cursor, or the start if the input is not focused.
func (in *Input) Render(width int, focused bool) Text {
	runes, at := []rune(in.model().Value()), in.editor.Position()
	show := func(from, to int) Text {
		part := runes[max(from, 0):min(to, len(runes))]
		if in.Secret {
			return Plain(strings.Repeat("•", len(part)))
		}
		return Plain(strings.Map(reveal, string(part)))
	}
	width = max(width, 2)
	switch {
	case len(runes) == 0 && focused:
		return Cat(Styled(themes.Cursor, " "), Dim(in.Placeholder)).Clip(width)
	case len(runes) == 0:
		return Dim(in.Placeholder).Clip(width)
	case !focused:
		return show(0, width+1).Clip(width)
	}
	before, under, after := show(at-width, at), Space(1), Text(nil)
	if at < len(runes) {
		under, after = show(at, at+1), show(at+1, at+1+width)
	}
	if excess := before.Width() + under.Width() + min(after.Width(), 1) - width; excess > 0 {
		before = Cat(Dim("…"), before.Slice(excess+1, before.Width()))
	}
	return Cat(before, under.As(themes.Cursor), after).Clip(width)
}
