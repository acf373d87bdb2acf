// Package outline lays JSON out as lines that can be folded, and names the parts of a record by their jq paths.
// It points into the source and takes six bytes a line, so a value of many megabytes costs little more than itself.
package outline

import (
	"bytes"
	"slices"

	"kwhere/internal/serde/jsontext"
)

// Outline has a line for each member and element, and one for the end of each object or array that is not empty.
type Outline struct {
	src    []byte
	starts []uint32 // of each line in src
	depths []uint16

	// The lines of depth foldedFrom and more start folded, and toggled has the exceptions.
	foldedFrom int
	toggled    map[int]bool
}

const neverFolded = 1 << 16

// New takes valid JSON, and keeps it.
func New(src []byte) *Outline {
	count := func(c byte) int { return bytes.Count(src, []byte{c}) }
	maxLines := min(1+count(',')+2*(count('{')+count('[')), len(src))
	o := &Outline{src: src, starts: make([]uint32, 0, maxLines), depths: make([]uint16, 0, maxLines)}
	depth, last := 0, byte(',')
	for t := range jsontext.Tokens(src) {
		c := src[t.Start]
		opened, closes := last == '{' || last == '[', c == '}' || c == ']'
		if opened {
			depth++
		}
		if closes {
			depth--
		}
		if opened != closes || last == ',' {
			o.starts, o.depths = append(o.starts, uint32(t.Start)), append(o.depths, uint16(depth))
		}
		last = c
	}
	o.UnfoldAll()
	return o
}

// Len counts all lines, folded or not.
func (o *Outline) Len() int { return len(o.starts) }

// Line is one line, as it is written in the source.
type Line struct {
	Depth int
	// Key is in its quotes, and nil outside an object.
	Key []byte
	// Text is a value that takes one line, or the bracket that opens or closes one that takes more.
	Text  []byte
	Comma bool
}

// Line returns line i.
func (o *Outline) Line(i int) Line {
	line := Line{Depth: int(o.depths[i])}
	text := o.source(i, i)
	text, line.Comma = bytes.CutSuffix(text, []byte{','})
	if text[0] == '"' {
		for t := range jsontext.Tokens(text) {
			if t.Kind == jsontext.Key {
				line.Key, text = text[:t.End], bytes.TrimSpace(text[t.End:])[1:]
			}
			break
		}
	}
	line.Text = bytes.TrimSpace(text)
	if c := line.Text[0]; len(line.Text) > 2 && (c == '{' || c == '[') { // empty, with space inside
		line.Text = []byte{c, line.Text[len(line.Text)-1]}
	}
	return line
}

func (o *Outline) source(first, last int) []byte {
	end := len(o.src)
	if last+1 < len(o.starts) {
		end = int(o.starts[last+1])
	}
	return bytes.TrimSpace(o.src[o.starts[first]:end])
}

// Opens reports that a line starts an object or an array that has lines of its own.
func (o *Outline) Opens(i int) bool { return i+1 < len(o.depths) && o.depths[i+1] > o.depths[i] }

func (o *Outline) closes(i int) bool { return i > 0 && o.depths[i-1] > o.depths[i] }

// First is the line at which the value of line i starts. Only for a closing bracket is that another.
func (o *Outline) First(i int) int {
	if !o.closes(i) {
		return i
	}
	return o.Parent(i - 1)
}

// Last is the line at which the value of line i ends.
func (o *Outline) Last(i int) int {
	if !o.Opens(i) {
		return i
	}
	return i + 1 + slices.Index(o.depths[i+1:], o.depths[i])
}

// Parent is the line that opens what holds line i, or -1.
func (o *Outline) Parent(i int) int {
	depth := o.depths[i]
	for i >= 0 && o.depths[i] >= depth {
		i--
	}
	return i
}

// Value is the whole value that a line belongs to, as it is written.
func (o *Outline) Value(i int) []byte {
	i = o.First(i)
	if !o.Opens(i) {
		return o.Line(i).Text
	}
	start := int(o.starts[i]) + len(o.source(i, i)) - 1
	return o.src[start : o.starts[o.Last(i)]+1]
}

// Path is the jq path of a line's value, below that of the whole. There is none for a member that a later
// one of the same name hides from jq.
func (o *Outline) Path(root string, i int) (path string, ok bool) {
	var steps []int
	for i = o.First(i); i > 0; i = o.Parent(i) {
		steps = append(steps, i)
	}
	path, parent := root, 0
	for _, step := range slices.Backward(steps) {
		if key := o.Line(step).Key; key == nil {
			path = ElementPath(path, o.index(parent, step))
		} else {
			name := jsontext.Value{Raw: key}.Text()
			if o.repeatedAfter(step, name) {
				return "", false
			}
			path = MemberPath(path, name)
		}
		parent = step
	}
	return path, true
}

func (o *Outline) index(parent, element int) (n int) {
	for i := parent + 1; i < element; i = o.Last(i) + 1 {
		n++
	}
	return n
}

func (o *Outline) repeatedAfter(member int, name string) bool {
	for i := o.Last(member) + 1; o.depths[i] == o.depths[member]; i = o.Last(i) + 1 {
		key := o.Line(i).Key
		if string(key[1:len(key)-1]) == name && bytes.IndexByte(key, '\\') < 0 ||
			bytes.IndexByte(key, '\\') >= 0 && (jsontext.Value{Raw: key}).Text() == name {
			return true
		}
	}
	return false
}

// Folded reports that a line stands for all of its object or array.
func (o *Outline) Folded(i int) bool {
	return o.Opens(i) && (int(o.depths[i]) >= o.foldedFrom) != o.toggled[i]
}

// Toggle folds or unfolds a line that opens.
func (o *Outline) Toggle(i int) { o.toggled[i] = !o.toggled[i] }

// FoldFrom folds all that lies at a depth or deeper, and unfolds the rest.
func (o *Outline) FoldFrom(depth int) { o.foldedFrom, o.toggled = depth, map[int]bool{} }

// UnfoldAll shows every line.
func (o *Outline) UnfoldAll() { o.FoldFrom(neverFolded) }

// Reveal unfolds what hides a line.
func (o *Outline) Reveal(i int) {
	if o.closes(i) {
		i--
	}
	for i = o.Parent(i); i >= 0; i = o.Parent(i) {
		if o.Folded(i) {
			o.Toggle(i)
		}
	}
}

// Shown is the line that shows for line i: itself, or the outermost folded one around it.
func (o *Outline) Shown(i int) int {
	shown := i
	for i = o.First(i); i >= 0; i = o.Parent(i) {
		if o.Folded(i) {
			shown = i
		}
	}
	return shown
}

// Next is the line that shows after one that shows, or Len.
func (o *Outline) Next(i int) int {
	if o.Folded(i) {
		i = o.Last(i)
	}
	return i + 1
}

// Previous is the line that shows before one that shows or before Len, or -1.
func (o *Outline) Previous(i int) int {
	if i == 0 {
		return -1
	}
	if first := o.First(i - 1); o.Folded(first) {
		return first
	}
	return i - 1
}
