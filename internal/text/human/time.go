package human

import "time"

// The functions of this file write a time in its own location: call Local or UTC first to choose another.
// For a time that the user may paste into a flag, see when.Format.

// Date is 2024-03-05.
func Date(t time.Time) string { return t.Format(time.DateOnly) }

// Clock is 14:05:13.
func Clock(t time.Time) string { return t.Format(time.TimeOnly) }

// ClockMillis is 14:05:13.101.
func ClockMillis(t time.Time) string { return t.Format("15:04:05.000") }

// Time is 2024-03-05 14:05:13 CET.
func Time(t time.Time) string { return t.Format("2006-01-02 15:04:05 MST") }

// Timestamp writes a Kafka timestamp, which is in Unix milliseconds, as a local time: 2024-03-05 14:05:13.101 CET.
func Timestamp(ms int64) string { return time.UnixMilli(ms).Format("2006-01-02 15:04:05.000 MST") }

// TimestampCell is Timestamp without the zone, for a narrow column.
func TimestampCell(ms int64) string { return time.UnixMilli(ms).Format("2006-01-02 15:04:05.000") }

// Moment is Time without the date if that is today's: 14:05:13 CET.
func Moment(t, now time.Time) string {
	if sameDay(t, now) {
		return t.Format("15:04:05 MST")
	}
	return Time(t)
}

// Recent fits a column, and has as much of the date as differs from today's: 14:05:13, Mar 05 14:05:13, 2023-03-05 14:05.
func Recent(t, now time.Time) string {
	switch {
	case sameDay(t, now):
		return Clock(t)
	case t.Year() == now.Year():
		return t.Format("Jan 02 15:04:05")
	}
	return t.Format("2006-01-02 15:04")
}

// RecentMillis is Recent with milliseconds for a time of today.
func RecentMillis(t, now time.Time) string {
	if sameDay(t, now) {
		return ClockMillis(t)
	}
	return Recent(t, now)
}

func sameDay(a, b time.Time) bool { return a.Year() == b.Year() && a.YearDay() == b.YearDay() }
