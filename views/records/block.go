package records

import (
	"bytes"
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/serde"
	"kwhere/internal/text/safetext"
	"kwhere/themes"
	"kwhere/ui"
)

// block is the rows that one line of a record takes on screen. It keeps only where they start,
// and colours a row when it is drawn, so a line may have megabytes.
type block struct {
	text   []byte
	spans  []roleSpan
	starts []int32
	// hang indents the rows after the first.
	hang int
	// from and to bound what is the record's own in text, and not a label.
	from, to int

	// dump, whose rows have dumpRow bytes each, or fixed takes the place of the rows of text.
	dump    *serde.HexDump
	dumpRow int
	fixed   []ui.Text

	foldable, folded bool
}

// roleSpan gives the text up to end a role.
type roleSpan struct {
	end  int
	role themes.Role
}

func (b *block) add(role themes.Role, text string) {
	b.text = append(b.text, text...)
	b.spans = append(b.spans, roleSpan{len(b.text), role})
}

func (b *block) addBytes(role themes.Role, text []byte) {
	const roomForMore = 64 // so that a comma does not copy megabytes
	b.text = append(slices.Grow(b.text, len(text)+roomForMore), text...)
	b.spans = append(b.spans, roleSpan{len(b.text), role})
}

// wrap breaks the text at line ends and at the edge.
func (b *block) wrap(width int) {
	b.hang = min(b.hang, width/2)
	b.starts = []int32{0}
	for at, used := 0, 0; at < len(b.text); {
		size, cells := firstCharacter(b.text[at:])
		switch {
		case b.text[at] == '\n':
			b.starts, used = append(b.starts, int32(at+1)), b.hang
		case used+cells > width:
			b.starts, used = append(b.starts, int32(at)), b.hang+cells
		default:
			used += cells
		}
		at += size
	}
}

// firstCharacter measures what text starts with, as it is shown once it has been made safe.
func firstCharacter(text []byte) (size, cells int) {
	switch c := text[0]; {
	case c < ' ' || c == 0x7f:
		return 1, len(safetext.Line(string(rune(c))))
	case c < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf):
		return 1, 1
	}
	cluster, cells := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	if safe := safetext.Line(string(cluster)); len(safe) != len(cluster) {
		cells = ansi.StringWidth(safe)
	}
	return max(len(cluster), 1), cells
}

func (b *block) rows() int {
	if b.dump != nil {
		return b.dump.Len()
	}
	return len(b.starts) + len(b.fixed)
}

// row draws one row, with what matches the needle lit up.
func (b *block) row(i int, needle []byte) (row ui.Text) {
	switch {
	case b.dump != nil:
		return ui.Plain(b.dump.Line(i))
	case b.fixed != nil:
		return b.fixed[i]
	}
	at, end := int(b.starts[i]), len(b.text)
	if i+1 < len(b.starts) {
		end = int(b.starts[i+1])
	}
	end = at + len(bytes.TrimSuffix(b.text[at:end], []byte{'\n'}))
	if i > 0 {
		row = ui.Space(b.hang)
	}
	draw := func(to int) {
		for _, span := range b.spans {
			if stop := min(span.end, to); stop > at {
				row, at = append(row, ui.Styled(span.role, string(b.text[at:stop]))...), stop
			}
		}
	}
	first := min(max(at-len(needle)+1, b.from), b.to) // a match may run over the edge
	for match := range occurrences(b.text[first:max(min(end+len(needle)-1, b.to), first)], needle, indexFold) {
		draw(first + match)
		stop := min(first+match+len(needle), end)
		row, at = append(row, ui.Styled(themes.Cursor, string(b.text[at:stop]))...), stop
	}
	draw(end)
	return row
}

// rowOf returns the row that holds a byte of the text.
func (b *block) rowOf(offset int) int {
	if b.dump != nil {
		return offset / b.dumpRow
	}
	row, starts := slices.BinarySearch(b.starts, int32(offset))
	if !starts {
		row--
	}
	return row
}

// indexFold is [bytes.Index] whatever the case. An empty needle is nowhere.
func indexFold(text, needle []byte) int {
	if len(needle) == 0 {
		return -1
	}
	r, _ := utf8.DecodeRune(needle)
	var lower, upper [utf8.UTFMax]byte
	utf8.EncodeRune(lower[:], unicode.ToLower(r))
	utf8.EncodeRune(upper[:], unicode.ToUpper(r))
	for at := 0; at+len(needle) <= len(text); at++ {
		if c := text[at]; (c == lower[0] || c == upper[0]) && bytes.EqualFold(text[at:at+len(needle)], needle) {
			return at
		}
	}
	return -1
}

// occurrences yields each place at which index finds a needle.
func occurrences(text, needle []byte, index func(text, needle []byte) int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(needle) {
			i := index(text[at:], needle)
			at += i
			if i < 0 || !yield(at) {
				return
			}
		}
	}
}
