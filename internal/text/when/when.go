// Package when parses a position in a log as people type it: an offset, an end
// of the log, a date, or a time ago.
package when

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/text/lazyregexp"
)

// Kind says which sort of place a Position names.
type Kind int

// The kinds of Position. The zero Position is Earliest.
const (
	Earliest Kind = iota
	Latest
	Offset
	Time
)

// A Position is a place in a partition.
type Position struct {
	Kind   Kind
	Offset int64     // when Kind is Offset
	Time   time.Time // when Kind is Time; in the location given to Parse

	asTime string // the time that the offset also reads as, if any
}

// String echoes the position for a person: "offset 7", or a time with its zone.
func (p Position) String() string {
	switch p.Kind {
	case Latest:
		return "latest"
	case Offset:
		return fmt.Sprintf("offset %d", p.Offset)
	case Time:
		return Format(p.Time)
	default:
		return "earliest"
	}
}

const timeExamples = "a date (2026-12-25 14:05), a time of day (14:05) or a time ago (-15m)"

var (
	wholeNumber   = lazyregexp.New(`^-?\d+$`)
	namedOffset   = lazyregexp.New(`(?i)^offset\s*(\d+)$`)
	errUnreadable = errors.New("unreadable")
)

// Parse reads an offset, "earliest", "latest", or a time as ParseTime does.
// A bare number is an offset; "@" before it makes it Unix milliseconds. A number that looks like a time is refused,
// here or by [Position.CheckOffset], unless it is written as "offset N".
func Parse(text string, now time.Time, loc *time.Location) (Position, error) {
	text = strings.TrimSpace(text)
	switch strings.ToLower(text) {
	case "earliest", "beginning", "oldest", "start":
		return Position{Kind: Earliest}, nil
	case "latest", "end", "newest":
		return Position{Kind: Latest}, nil
	}
	if wholeNumber.MatchString(text) {
		return parseOffset(text, now.In(loc))
	}
	if m := namedOffset.FindStringSubmatch(text); m != nil {
		offset, err := parseNumber(m[1])
		return Position{Kind: Offset, Offset: offset}, err
	}
	t, err := parseTime(text, now.In(loc))
	if errors.Is(err, errUnreadable) {
		err = fmt.Errorf("cannot read %q as a position: give an offset, earliest, latest, %s", text, timeExamples)
	}
	return Position{Kind: Time, Time: t.In(loc)}, err
}

// ParseTime reads "now", a time ago, a date, a time of day (today's), or a bare
// number as Unix milliseconds. Without a zone, a date or time is in loc.
func ParseTime(text string, now time.Time, loc *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	t, err := parseTime(text, now.In(loc))
	if errors.Is(err, errUnreadable) {
		err = fmt.Errorf("cannot read %q as a time: give Unix milliseconds, %s", text, timeExamples)
	}
	return t.In(loc), err
}

// Format writes t in its own location, with the zone, in a form that Parse reads back.
func Format(t time.Time) string {
	layout := time.DateTime
	if t.Nanosecond() >= int(time.Millisecond) {
		layout += ".000"
	}
	if _, offset := t.Zone(); offset == 0 {
		return t.Format(layout) + " UTC"
	}
	return t.Format(layout + " -07:00")
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if digits := strings.TrimPrefix(text, "@"); wholeNumber.MatchString(digits) {
		return parseMilliseconds(digits, now)
	}
	if strings.EqualFold(text, "now") || strings.EqualFold(text, "just now") {
		return now, nil
	}
	if ago, err := parseAgo(text); !errors.Is(err, errUnreadable) {
		return now.Add(-ago), err
	}
	return parseDate(text, now)
}
