package ui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/rivo/uniseg"

	"kwhere/themes"
)

// Input is editable text, which [Input.Render] draws on one line and [Input.RenderRows] on several. The zero value is empty and ready.
//
// It keeps every byte that it is given, and a key costs one copy of the text. The editors of bubbles drop control
// characters and lay all of the text out for each key, which is too slow for a value of megabytes.
type Input struct {
	// Secret shows dots in place of the text.
	Secret bool
	// Placeholder shows while the text is empty.
	Placeholder string
	// Changed, if set, is called after a key has changed the text.
	Changed func()
	// Multiline adds the keys that move between rows and break a line. ctrl+u then clears all of the text.
	Multiline bool
	// Roles, if set, gives the role of each byte of a line.
	Roles func(line string) []themes.Role

	text   string
	cursor int // in bytes
	layout rowLayout
}

// Value is the text.
func (in *Input) Value() string { return in.text }

// Set replaces the text, and puts the cursor at its end.
func (in *Input) Set(text string) {
	in.text, in.cursor, in.layout = text, len(text), rowLayout{width: in.layout.width, height: in.layout.height}
}

// Cursor is the number of bytes before the cursor.
func (in *Input) Cursor() int { return in.cursor }

// SetCursor moves the cursor to the character at a byte offset.
func (in *Input) SetCursor(offset int) {
	in.cursor = max(min(offset, len(in.text)), 0)
	for in.cursor > 0 && in.cursor < len(in.text) && !utf8.RuneStart(in.text[in.cursor]) {
		in.cursor--
	}
}

// Press edits the text, with the usual keys of a shell.
func (in *Input) Press(key Key) {
	if key.Paste {
		// Terminals paste a line end as a carriage return.
		in.replace(in.cursor, in.cursor, strings.ReplaceAll(strings.ReplaceAll(string(key.Runes), "\r\n", "\n"), "\r", "\n"))
		return
	}
	name := key.String()
	if in.Multiline && in.pressInRows(name) {
		return
	}
	in.layout.column = 0
	if to, ok := in.target(name); ok {
		in.cursor = to
	} else if to, ok := in.target(deletions[name]); ok {
		in.replace(min(in.cursor, to), max(in.cursor, to), "")
	} else if key.Type == tea.KeySpace {
		in.replace(in.cursor, in.cursor, " ")
	} else if key.Type == tea.KeyRunes {
		in.replace(in.cursor, in.cursor, string(key.Runes))
	}
}

// deletions gives, for each key that deletes, the key that moves as far.
var deletions = map[string]string{
	"backspace": "left", "ctrl+h": "left", "delete": "right", "ctrl+d": "right", "ctrl+u": "home", "ctrl+k": "end",
	"ctrl+w": "alt+b", "alt+backspace": "alt+b", "alt+d": "alt+f", "alt+delete": "alt+f",
}

// target is where a key moves the cursor.
func (in *Input) target(key string) (offset int, ok bool) {
	before, after := in.text[:in.cursor], in.text[in.cursor:]
	start, end := 0, len(in.text)
	if in.Multiline {
		start, end = in.lineAround(in.cursor)
	}
	switch key {
	case "left", "ctrl+b":
		return len(before) - lastClusterSize(before), true
	case "right", "ctrl+f":
		return in.cursor + len(firstCluster(after)), true
	case "home", "ctrl+a":
		return start, true
	case "end", "ctrl+e":
		return end, true
	case "alt+left", "ctrl+left", "alt+b":
		return len(strings.TrimRightFunc(strings.TrimRightFunc(before, in.betweenWords), in.inWord)), true
	case "alt+right", "ctrl+right", "alt+f":
		return len(in.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, in.betweenWords), in.inWord)), true
	}
	return 0, false
}

// betweenWords also counts JSON's punctuation in several lines, so that ctrl+w deletes a value and leaves its quotes.
func (in *Input) betweenWords(r rune) bool {
	return !in.Secret && unicode.IsSpace(r) || in.Multiline && strings.ContainsRune(`",:[]`, r)
}

func (in *Input) inWord(r rune) bool { return !in.betweenWords(r) }

func (in *Input) lineAround(offset int) (start, end int) {
	rest, _, _ := strings.Cut(in.text[offset:], "\n")
	return strings.LastIndexByte(in.text[:offset], '\n') + 1, offset + len(rest)
}

func (in *Input) replace(from, to int, with string) {
	if from == to && with == "" {
		return
	}
	in.text, in.cursor = in.text[:from]+with+in.text[to:], from+len(with)
	in.layout.forgetFrom(from)
	if in.Changed != nil {
		in.Changed()
	}
}

// maxClusterSize bounds the bytes of one character as the user sees it, with its accents.
const maxClusterSize = 64

func firstCluster(text string) string {
	if len(text) < 2 || text[0] < utf8.RuneSelf && text[1] < utf8.RuneSelf || text[0] < ' ' {
		return text[:min(len(text), 1)]
	}
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(text[:min(len(text), maxClusterSize)], -1)
	return cluster
}

func lastClusterSize(text string) (size int) {
	for rest := tail(text, maxClusterSize); rest != ""; rest = rest[size:] {
		size = len(firstCluster(rest))
	}
	return size
}

// head is about size bytes from the start of text, in whole characters.
func head(text string, size int) string {
	for size < len(text) && !utf8.RuneStart(text[size]) {
		size++
	}
	return text[:min(size, len(text))]
}

func tail(text string, size int) string { return text[len(head(text, max(len(text)-size, 0))):] }

// painter returns a function that draws parts of the text between start and end, with their roles.
func (in *Input) painter(start, end int) func(from, to int) Text {
	const maxColouredSize = 64 << 10
	var roles []themes.Role
	if in.Roles != nil && end-start <= maxColouredSize {
		roles = in.Roles(in.text[start:end])
	}
	return func(from, to int) (painted Text) {
		switch {
		case in.Secret:
			return Plain(strings.Repeat("•", utf8.RuneCountInString(in.text[from:to])))
		case roles == nil:
			return Plain(in.text[from:to])
		}
		for at := from + 1; at <= to; at++ {
			if at == to || roles[at-start] != roles[from-start] {
				painted, from = append(painted, Styled(roles[from-start], in.text[from:at])...), at
			}
		}
		return painted
	}
}

// Render draws the part around the cursor, or the start if the input is not focused.
func (in *Input) Render(width int, focused bool) Text {
	width = max(width, 2)
	paint, reach := in.painter(0, len(in.text)), utf8.UTFMax*(width+1)
	switch {
	case in.text == "" && focused:
		return Cat(Styled(themes.Cursor, " "), Dim(in.Placeholder)).Clip(width)
	case in.text == "":
		return Dim(in.Placeholder).Clip(width)
	case !focused:
		return paint(0, len(head(in.text, reach))).Clip(width)
	}
	before, under, after := paint(in.cursor-len(tail(in.text[:in.cursor], reach)), in.cursor), Space(1), Text(nil)
	if next := in.cursor + len(firstCluster(in.text[in.cursor:])); next > in.cursor {
		under, after = paint(in.cursor, next), paint(next, next+len(head(in.text[next:], reach)))
	}
	if excess := before.Width() + under.Width() + min(after.Width(), 1) - width; excess > 0 {
		before = Cat(Dim("…"), before.Slice(excess+1, before.Width()))
	}
	return Cat(before, under.As(themes.Cursor), after).Clip(width)
}
