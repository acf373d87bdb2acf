package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// maxNameBytes is above the longest topic name with a partition's number. Anything longer is cut in the middle.
	maxNameBytes   = 300
	nameSeparators = ".-_/:@=, "
)

// Names are texts that are shown together, and must stay distinguishable when they are shortened.
type Names struct {
	texts, words []string
	// sharing counts the words that have a part, such as "prod" or "v1".
	sharing map[string]int
}

// NewNames takes texts of one or more words.
func NewNames(texts ...string) Names {
	n := Names{texts: slices.Compact(slices.Sorted(slices.Values(texts))), sharing: map[string]int{}}
	for _, text := range n.texts {
		for word := range strings.FieldsSeq(text) {
			n.words = append(n.words, bareWord(word))
		}
	}
	slices.Sort(n.words)
	n.words = slices.Compact(n.words)
	for _, word := range n.words {
		for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(nameSeparators, r) }) {
			n.sharing[part]++
		}
	}
	return n
}

// bareWord is without what a list or a doubt adds to a name.
func bareWord(word string) string { return strings.TrimRight(word, ",?") }

// Abridge fits a text to a width. It shortens the longest words by what they share with the other names, and keeps what differs.
func (n Names) Abridge(t Text, width int) Text {
	if t.Width() <= width {
		return t
	}
	text := t.String()
	var lengths []int
	for word := range strings.SplitSeq(text, " ") {
		lengths = append(lengths, ansi.StringWidth(word))
	}
	var abridged Text
	limit, from, at := wordLimit(lengths, t.Width()-width, width), 0, 0
	for _, length := range lengths {
		if length > limit {
			abridged, from = Cat(abridged, t.Slice(from, at), n.shorten(t.Slice(at, at+length), n.words, limit)), at+length
		}
		at += length + 1
	}
	abridged = Cat(abridged, t.Slice(from, at))
	// A name of many short words would lose its end, where it may differ. A list or a sentence can.
	if abridged.Width() > width && !strings.Contains(text, ", ") && !strings.Contains(text, " · ") {
		if branches := branchesOf(text, n.texts); len(branches) > 0 && branches[0] >= width/2 {
			abridged = n.shorten(t, n.texts, width)
		}
	}
	return abridged.Clip(width)
}

// wordLimit is the greatest width of a word that saves the excess, or else the least that can still be read.
func wordLimit(lengths []int, excess, width int) int {
	const minWordWidth = 13
	limit, floor := slices.Max(lengths), min(minWordWidth, max(width-2, 5))
	for ; excess > 0 && limit > floor; limit-- {
		for _, length := range lengths {
			if length >= limit {
				excess--
			}
		}
	}
	return limit
}

// branchesOf returns the bytes at which a name first differs from each of the others, the last first.
// Whoever sees those can tell it from every other.
func branchesOf(name string, others []string) (branches []int) {
	for _, other := range others {
		if other == name {
			continue
		}
		same := 0
		for same < len(name) && same < len(other) && name[same] == other[same] {
			same++
		}
		branches = append(branches, max(min(same, len(name)-1), 0))
	}
	slices.Sort(branches)
	branches = slices.Compact(branches)
	slices.Reverse(branches)
	return branches
}

// shorten spends the width on the parts where the name branches off from others, and then on the rarest of the other parts.
func (n Names) shorten(name Text, others []string, width int) Text {
	const (
		minSharedStart = 3
		minUsefulStart = 6
		minIsland      = 3 // "…1…" says nothing
		maxNumber      = 5 // of a partition; or the star of a pattern
	)
	text := name.String()
	if len(text) > maxNameBytes {
		return withoutMiddle(name, width)
	}
	e, branches := newExcerpt(text, width), branchesOf(bareWord(text), others)
	parts := e.parts()
	sharing := func(p stretch) int { return n.sharing[e.textOf(p)] }
	isLike := len(branches) > 0 && branches[0] >= minSharedStart
	if !isLike && !slices.ContainsFunc(parts, func(p stretch) bool { return sharing(p) > 1 }) {
		return withoutMiddle(name, width)
	}
	if len(bareWord(text)) < len(text) {
		e.keep(stretch{len(e.letters) - 1, len(e.letters)})
	}
	if len(parts) > 0 { // among equally rare parts the last comes first: a partition, a version, "dlq"
		parts = slices.Concat(parts[len(parts)-1:], parts[:len(parts)-1])
		if last := e.textOf(parts[0]); len(last) <= maxNumber && strings.Trim(last, "0123456789*") == "" {
			e.keep(parts[0])
		}
	}
	e.keepAround(branches)
	rarest := slices.SortedStableFunc(slices.Values(parts), func(a, b stretch) int { return cmp.Compare(sharing(a), sharing(b)) })
	for _, part := range rarest {
		if part == parts[0] || part.to-part.from >= minIsland || e.follows(part) {
			e.keep(part)
		}
	}
	if width-e.width() >= minUsefulStart {
		for to := 1; to <= len(e.letters) && e.keep(stretch{0, to}); {
			to++
		}
	}
	return e.of(name)
}

// withoutMiddle suits a name that is like no other, since names tend to differ at their ends: a partition, a pod, "-dlq".
func withoutMiddle(name Text, width int) Text {
	length := name.Width()
	cut, resume := (width-1)/2, length-width/2
	// A wide character that is cut in two shows as a space.
	if strings.HasSuffix(name.Slice(0, cut).String(), " ") {
		cut--
	}
	if strings.HasPrefix(name.Slice(resume, length).String(), " ") {
		resume++
	}
	return Cat(name.Slice(0, cut), Dim("…"), name.Slice(resume, length))
}
