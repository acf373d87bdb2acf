package avroschema

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A clock is a logical type that counts units since 1970, or since midnight.
type timeType struct {
	name   string
	unit   time.Duration
	layout string // a fixed number of digits, so that text sorts as time does
}

const day = 24 * time.Hour

var timeTypes = []timeType{
	{"date", day, time.DateOnly},
	{"time-millis", time.Millisecond, "15:04:05.000"},
	{"time-micros", time.Microsecond, "15:04:05.000000"},
	{"timestamp-millis", time.Millisecond, "2006-01-02T15:04:05.000Z07:00"},
	{"timestamp-micros", time.Microsecond, "2006-01-02T15:04:05.000000Z07:00"},
	{"timestamp-nanos", time.Nanosecond, "2006-01-02T15:04:05.000000000Z07:00"},
	{"local-timestamp-millis", time.Millisecond, "2006-01-02T15:04:05.000"},
	{"local-timestamp-micros", time.Microsecond, "2006-01-02T15:04:05.000000"},
	{"local-timestamp-nanos", time.Nanosecond, "2006-01-02T15:04:05.000000000"},
}

func (c timeType) String() string  { return c.name }
func (timeType) jsonType() string  { return "string" }
func (c timeType) timeOfDay() bool { return strings.HasPrefix(c.name, "time-") }

func (c timeType) time(count int64) time.Time {
	if c.unit == day {
		return time.Unix(count*86400, 0).UTC()
	}
	perSecond := int64(time.Second / c.unit)
	return time.Unix(count/perSecond, count%perSecond*int64(c.unit)).UTC()
}

// append writes a count that the layout cannot hold as the bare number.
func (c timeType) append(out []byte, count int64) []byte {
	t := c.time(count)
	if t.Year() < 0 || t.Year() > 9999 || c.timeOfDay() && (count < 0 || count >= int64(day/c.unit)) {
		return strconv.AppendInt(out, count, 10)
	}
	return append(t.AppendFormat(append(out, '"'), c.layout), '"')
}

func (c timeType) parse(text string) (int64, error) {
	// A layout with no fraction takes any.
	layout := strings.NewReplacer(".000000000", "", ".000000", "", ".000", "").Replace(c.layout)
	t, err := time.Parse(layout, text)
	if err != nil {
		return 0, fmt.Errorf("want %s, such as %s, got %.40q", c.name, c.append(nil, 0), text)
	}
	if c.unit == day {
		return t.Unix() / 86400, nil
	}
	if c.timeOfDay() {
		t = t.AddDate(1970, 0, 0)
	}
	count := t.Unix()*int64(time.Second/c.unit) + int64(t.Nanosecond())/int64(c.unit)
	if !c.time(count).Equal(t) {
		return 0, fmt.Errorf("%s cannot hold %.40q exactly", c.name, text)
	}
	return count, nil
}
