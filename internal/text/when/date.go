package when

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and bare containers have no zone files

	"kwhere/internal/text/lazyregexp"
)

var (
	dateShape = lazyregexp.New(`(?i)^(?:(?P<word>today|yesterday)|(?P<year>\d{4,9})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?))?` +
		`(?:(?:^|[T_-]|\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?` +
		`(?:\s*(?P<half>[ap]m)\b)?)?` +
		`\s*(?P<zone>[+-]\d\d(?::?\d\d)?|[a-z][\w/+:-]*)?$`)
	yearLast = lazyregexp.New(`^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b`)
	// In these, what follows the last dash would pass for a zone.
	dashedHour = lazyregexp.New(`^(\d{4}[-/]\d\d?[-/]\d\d?)-(\d\d)(\d\d)?$`)
	clockRange = lazyregexp.New(`^((?:.*\s)?\d\d?:\d\d)-(\d\d?:\d\d|\d\d)$`)
	zoneOffset = lazyregexp.New(`(?i)^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?$`)
)

// dateParts is a match of dateShape.
type dateParts []string

func (p dateParts) text(name string) string { return p[dateShape.SubexpIndex(name)] }

func (p dateParts) number(name string) int {
	n, _ := strconv.Atoi(p.text(name)) // a part left out is 0
	return n
}

func parseDate(text string, now time.Time) (time.Time, error) {
	if m := yearLast.FindStringSubmatch(text); m != nil {
		return time.Time{}, refuseYearLast(m)
	}
	if m := dashedHour.FindStringSubmatch(text); m != nil {
		return time.Time{}, fmt.Errorf(`%q may end in a time of day or in a zone: for the time, write "%s %s:%s"`,
			text, m[1], m[2], cmp.Or(m[3], "00"))
	}
	if m := clockRange.FindStringSubmatch(text); m != nil {
		return time.Time{}, fmt.Errorf(`%q may be a range or end in a zone: write one time, as %q or "%[2]s -%s"`, text, m[1], m[2])
	}
	if strings.HasPrefix(text, "-") { // "-10:00" is not ten o'clock
		return time.Time{}, errUnreadable
	}
	numeric, err := withNumericDate(text, now)
	if err != nil {
		return time.Time{}, err
	}
	// Kafka's own log lines put the time in brackets.
	p := dateParts(dateShape.FindStringSubmatch(strings.TrimSuffix(strings.TrimPrefix(numeric, "["), "]")))
	if p == nil || p.text("word")+p.text("year")+p.text("hour") == "" {
		return time.Time{}, errUnreadable
	}
	loc, err := parseZone(p.text("zone"), now)
	if err != nil {
		return time.Time{}, err
	}
	midnight, ok := p.date(now.In(loc))
	if !ok {
		return time.Time{}, fmt.Errorf("%q has no such day: the order is year-month-day", text)
	}
	clock, ok := p.clock()
	if !ok {
		return time.Time{}, fmt.Errorf("%q has no such time of day: use 00:00 to 23:59:59", text)
	}
	return inZone(midnight.Add(clock), loc, p.text("hour") == "")
}

// date is the calendar day, as midnight in UTC.
func (p dateParts) date(now time.Time) (time.Time, bool) {
	y, m, d := now.Date()
	if strings.EqualFold(p.text("word"), "yesterday") {
		return time.Date(y, m, d-1, 0, 0, 0, 0, time.UTC), true
	}
	if p.text("year") != "" {
		y, m, d = p.number("year"), time.Month(p.number("month")), p.number("day")
	}
	t := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	return t, t.Month() == m && t.Day() == d
}

func (p dateParts) clock() (time.Duration, bool) {
	h, m, s := p.number("hour"), p.number("minute"), p.number("second")
	if half := strings.ToLower(p.text("half")); half != "" {
		if h < 1 || h > 12 {
			return 0, false
		}
		h %= 12
		if half == "pm" {
			h += 12
		}
	}
	nanos, _ := strconv.Atoi((p.text("fraction") + "000000000")[:9])
	return time.Duration(h*3600+m*60+s)*time.Second + time.Duration(nanos), h < 24 && m < 60 && s < 60
}

// inZone finds the instant at which the clocks of loc show wall, which is given in UTC. When the clocks change there may be
// no such instant or two, and time.Date would silently pick one. A date without a time means the day's first instant.
func inZone(wall time.Time, loc *time.Location, wholeDay bool) (time.Time, error) {
	assuming := func(probe time.Time) (time.Time, bool) {
		_, offset := probe.In(loc).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(loc)
		_, actual := t.Zone()
		return t, actual == offset
	}
	before, beforeFits := assuming(wall.Add(-day))
	after, afterFits := assuming(wall.Add(day))
	switch {
	case afterFits && !beforeFits:
		return after, nil
	case wholeDay || beforeFits && (!afterFits || before.Equal(after)):
		return before, nil
	case beforeFits:
		return time.Time{}, fmt.Errorf("%s happened twice, as the clocks went back: write %q or %q",
			wall.Format(time.DateTime), Format(before), Format(after))
	}
	return time.Time{}, fmt.Errorf("%s was skipped, as the clocks went forward: add a zone, as in %q",
		wall.Format(time.DateTime), Format(before))
}

// parseZone takes abbreviations only from the local zone: CST and IST each mean three things.
func parseZone(name string, now time.Time) (*time.Location, error) {
	switch strings.ToUpper(name) {
	case "":
		return now.Location(), nil
	case "Z", "UTC", "GMT":
		return time.UTC, nil
	}
	if m := zoneOffset.FindStringSubmatch(name); m != nil {
		if d, err := time.ParseDuration(m[1] + m[2] + "h" + cmp.Or(m[3], "0") + "m"); err == nil && d.Abs() <= 18*time.Hour {
			return time.FixedZone("", int(d.Seconds())), nil
		}
	}
	for _, season := range []time.Time{now, now.AddDate(0, -4, 0), now.AddDate(0, -8, 0)} {
		if local, offset := season.Zone(); strings.EqualFold(local, name) {
			return time.FixedZone(local, offset), nil
		}
	}
	if strings.Contains(name, "/") {
		if loc, err := time.LoadLocation(name); err == nil {
			return loc, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q: use UTC, an offset such as +01:00, or a name such as Europe/Berlin", name)
}

func refuseYearLast(m []string) error {
	var readings []string
	if len(m[3]) == 2 {
		m[3] = "20" + m[3]
	}
	for _, layout := range []string{"2006 1 2", "2006 2 1"} {
		if t, err := time.Parse(layout, m[3]+" "+m[1]+" "+m[2]); err == nil && (readings == nil || readings[0] != t.Format(time.DateOnly)) {
			readings = append(readings, t.Format(time.DateOnly))
		}
	}
	return fmt.Errorf("dates like %s are ambiguous, as countries order them differently: write %s",
		m[0], cmp.Or(strings.Join(readings, " or "), "year-month-day"))
}
