package when

import (
	"fmt"
	"strconv"
	"time"
)

// numberAsTime returns the time that a number would be as a date without separators, or in Unix seconds, milliseconds,
// microseconds or nanoseconds. The unit is empty unless that time is near enough to now to be what somebody meant.
func numberAsTime(n int64, now time.Time) (t time.Time, unit string) {
	near := func(t time.Time) bool { return t.After(now.AddDate(-20, 0, 0)) && t.Before(now.AddDate(10, 0, 0)) }
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.ParseInLocation(layout, strconv.FormatInt(n, 10), now.Location()); err == nil && near(t) {
			return t, compactDate
		}
	}
	for _, reading := range []struct {
		unit string
		time time.Time
	}{
		{"Unix seconds", time.Unix(n, 0)}, {unixMilliseconds, time.UnixMilli(n)},
		{"Unix microseconds", time.UnixMicro(n)}, {"Unix nanoseconds", time.Unix(0, n)},
	} {
		if near(reading.time) {
			return reading.time.In(now.Location()), reading.unit
		}
	}
	return time.Time{}, ""
}

const (
	compactDate      = "a date"
	unixMilliseconds = "Unix milliseconds"
)

// OffsetAsTime returns the time that an offset also reads as, if that is near enough to now to be what somebody meant.
func OffsetAsTime(offset int64, now time.Time) (time.Time, bool) {
	t, unit := numberAsTime(offset, now)
	return t, unit != ""
}

// parseOffset reads a bare number. Offsets of up to ten digits often look like times, so those are checked against the log:
// see [Position.CheckOffset]. A longer number that looks like a time is refused here.
func parseOffset(text string, now time.Time) (Position, error) {
	const commonOffsets = 10_000_000_000
	offset, err := parseNumber(text)
	if err != nil {
		return Position{}, err
	}
	p := Position{Kind: Offset, Offset: offset}
	t, unit := numberAsTime(offset, now)
	if unit == "" {
		return p, nil
	}
	p.asTime = Format(t)
	if offset >= commonOffsets {
		return Position{}, fmt.Errorf("%s would be an offset: did you mean the time %s? Write @%d for that, or \"offset %[1]s\"",
			text, p.asTime, t.UnixMilli())
	}
	return p, nil
}

// CheckOffset refuses an offset that was probably meant as a time: it lies past end, and reads as a date or as Unix seconds.
// Call it with the highest end offset of the partitions that the position is for.
func (p Position) CheckOffset(end int64) error {
	if p.Kind != Offset || p.asTime == "" || p.Offset <= end {
		return nil
	}
	return fmt.Errorf("offset %d lies past the end, which is %d: did you mean the time %s? Write %[3]q for that", p.Offset, end, p.asTime)
}

// parseMilliseconds refuses a number that was plainly meant in another unit.
func parseMilliseconds(digits string, now time.Time) (time.Time, error) {
	n, err := parseNumber(digits)
	if err != nil {
		return time.Time{}, err
	}
	asWritten := time.UnixMilli(n).In(now.Location())
	if meant, unit := numberAsTime(n, now); unit != "" && unit != unixMilliseconds {
		return time.Time{}, fmt.Errorf("%s looks like %s, but a number is read as Unix milliseconds, which gives %q: for %s, write @%d",
			digits, unit, Format(asWritten), Format(meant), meant.UnixMilli())
	}
	return asWritten, nil
}

func parseNumber(text string) (int64, error) {
	if text[0] == '-' {
		return 0, fmt.Errorf("%s is negative: for a time ago add a unit, as in %[1]sm", text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large for an offset or a timestamp", text)
	}
	return n, nil
}
