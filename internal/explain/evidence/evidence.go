// Package evidence is the wording that a subcommand and its screen share: a
// verdict, and the lines and tables under it. Nothing in it is sanitised.
package evidence

import (
	"fmt"
	"math"
	"strings"

	"kwhere/internal/serde"
	"kwhere/internal/text/human"
)

// Tone says whether a statement is good or bad news.
type Tone uint8

// The tones. Only Warning is an alarm.
const (
	Neutral Tone = iota
	Good
	Warning
)

// Line is one statement. One without a label goes on from the line before.
type Line struct {
	Label, Text string
	// Aside follows the text, and matters less.
	Aside string
	Tone  Tone
	// Clip cuts the line at the edge, where others wrap.
	Clip bool
}

// Table is rows of cells under a title.
type Table struct {
	Title, Remark string
	Columns       []Column
	Rows          [][]string
}

// Column heads a column of a [Table].
type Column struct {
	Title   string
	Numeric bool
}

// Facts joins those parts that are not empty with dots.
func Facts(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}

// And lists items as a sentence does: "1, 2 and 3".
func And[T any](items []T) string {
	var text strings.Builder
	for i, item := range items {
		switch {
		case i > 0 && i == len(items)-1:
			text.WriteString(" and ")
		case i > 0:
			text.WriteString(", ")
		}
		fmt.Fprint(&text, item)
	}
	return text.String()
}

// Some is [And] for at most so many items, and counts the rest: "a, b and 7 more".
func Some[T any](items []T, limit int) string {
	var names []string
	for _, item := range items[:min(len(items), limit)] {
		names = append(names, fmt.Sprint(item))
	}
	if more := len(items) - limit; more > 0 {
		names = append(names, human.Count(more)+" more")
	}
	return And(names)
}

// Named puts a noun before some of its kind: "broker 2", "partitions 0 and 3", "no topic".
func Named[T any](noun string, items []T, limit int) string {
	switch len(items) {
	case 0:
		return "no " + noun
	case 1:
		return noun + " " + And(items)
	}
	return noun + "s " + Some(items, limit)
}

// Percent rounds a share, but never to none or to all.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case percent > 0 && percent < 0.1:
		return "<0.1%"
	case percent > 99.9 && percent < 100:
		return ">99.9%"
	case percent > 0 && percent < 1, percent > 99 && percent < 100:
		return fmt.Sprintf("%.1f%%", percent)
	default:
		return fmt.Sprintf("%.0f%%", math.Round(percent))
	}
}

// Key is a key in a few characters.
func Key(key []byte) string { return serde.Detect(key).Preview(40) }

// Typed is a key as the user typed it, if they did.
func Typed(text string, key []byte) string {
	if text == "" {
		return Key(key)
	}
	return Key([]byte(text))
}

// LabelWidth is the room that the labels take, with the gap after them.
func LabelWidth(lines []Line) (width int) {
	for _, line := range lines {
		width = max(width, len(line.Label)+2)
	}
	return width
}
