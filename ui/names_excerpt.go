package ui

import (
	"slices"
	"sort"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// excerpt is a choice among a name's letters that fits a limit, with one "…" for each run that is left out.
type excerpt struct {
	text    string
	letters []letter
	kept    []bool
	limit   int
}

// letter is a grapheme cluster, from and to which byte and cell of the name it reaches.
type letter struct {
	bytes, cells stretch
	separator    bool
}

// stretch reaches from an index to just before another.
type stretch struct{ from, to int }

func newExcerpt(text string, limit int) *excerpt {
	e := &excerpt{text: text, limit: limit}
	for at, cell := 0, 0; at < len(text); {
		cluster, width := ansi.FirstGraphemeCluster(text[at:], ansi.GraphemeWidth)
		separator := strings.Contains(nameSeparators, cluster)
		e.letters = append(e.letters, letter{stretch{at, at + len(cluster)}, stretch{cell, cell + width}, separator})
		at, cell = at+len(cluster), cell+width
	}
	e.kept = make([]bool, len(e.letters))
	return e
}

// parts are the runs of letters between the separators.
func (e *excerpt) parts() (parts []stretch) {
	for i, l := range e.letters {
		switch {
		case l.separator:
		case i > 0 && !e.letters[i-1].separator:
			parts[len(parts)-1].to++
		default:
			parts = append(parts, stretch{i, i + 1})
		}
	}
	return parts
}

func (e *excerpt) textOf(letters stretch) string {
	return e.text[e.letters[letters.from].bytes.from:e.letters[letters.to-1].bytes.to]
}

// runs yields the cells of each run of letters, and whether it is shown. A gap of one cell is, since "…" would save nothing.
func (e *excerpt) runs(yield func(cells stretch, shown bool) bool) {
	for from, to := 0, 0; from < len(e.letters); from = to {
		for to < len(e.letters) && e.kept[to] == e.kept[from] {
			to++
		}
		cells := stretch{e.letters[from].cells.from, e.letters[to-1].cells.to}
		if !yield(cells, e.kept[from] || cells.to-cells.from <= 1) {
			return
		}
	}
}

func (e *excerpt) width() (width int) {
	for cells, shown := range e.runs {
		if shown {
			width += cells.to - cells.from
		} else {
			width++
		}
	}
	return width
}

// keep adds letters if they all fit.
func (e *excerpt) keep(letters stretch) bool {
	kept := e.kept[letters.from:letters.to]
	before := slices.Clone(kept)
	for i := range kept {
		kept[i] = true
	}
	fits := e.width() <= e.limit
	if !fits {
		copy(kept, before)
	}
	return fits
}

// follows reports a part that is the first, or comes after one that is kept.
func (e *excerpt) follows(part stretch) bool { return part.from < 2 || e.kept[part.from-2] }

// keepAround keeps the letters at some bytes, and lets them grow in turn: back to the start of their part, and on to its end.
func (e *excerpt) keepAround(bytes []int) {
	var growing []stretch
	for _, at := range bytes {
		i := sort.Search(len(e.letters), func(i int) bool { return e.letters[i].bytes.to > at })
		if s := (stretch{i, i + 1}); i < len(e.letters) && e.keep(s) {
			growing = append(growing, s)
		}
	}
	for len(growing) > 0 {
		s := growing[0]
		growing = growing[1:]
		switch {
		case s.from > 0 && !e.letters[s.from-1].separator:
			s.from--
		case s.to < len(e.letters) && !e.letters[s.to].separator:
			s.to++
		default:
			continue
		}
		if e.keep(s) {
			growing = append(growing, s)
		}
	}
}

// of cuts the name whose text this is an excerpt of.
func (e *excerpt) of(name Text) (short Text) {
	for cells, shown := range e.runs {
		if shown {
			short = append(short, name.Slice(cells.from, cells.to)...)
		} else {
			short = append(short, Dim("…")...)
		}
	}
	return short
}
