package when

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/text/lazyregexp"
)

const (
	day    = 24 * time.Hour
	maxAgo = 200 * 365 * day // well inside what a Duration holds
)

var (
	agoShape = lazyregexp.New(`(?i)^(now\s*-|-)?((?:\s*\d+(?:\.\d+)?\s*[a-z]+)+?)(\s+ago)?$`)
	agoTerm  = lazyregexp.New(`(?i)([\d.]+)\s*([a-z]+)`)
)

// parseAgo reads "-2h30m", "now-3d" and "15 minutes ago". A day is 24 hours.
func parseAgo(text string) (time.Duration, error) {
	m := agoShape.FindStringSubmatch(text)
	if m == nil {
		return 0, errUnreadable
	}
	marked := m[1] != "" || m[3] != ""
	var total time.Duration
	for _, term := range agoTerm.FindAllStringSubmatch(m[2], -1) {
		size := unit(term[2])
		if size == 0 && !marked {
			return 0, errUnreadable
		}
		if size == 0 {
			return 0, fmt.Errorf("unknown unit %q in %q: use ms, s, m (minutes), h, d or w", term[2], text)
		}
		count, err := strconv.ParseFloat(term[1], 64)
		if err != nil || count*float64(size) > float64(maxAgo-total) {
			return 0, fmt.Errorf("%q is too long ago: use earliest", text)
		}
		total += time.Duration(count * float64(size))
	}
	if !marked {
		return 0, fmt.Errorf("%q is a length of time: for that long ago, write -%[1]s", text)
	}
	return total, nil
}

func unit(name string) time.Duration {
	if name == "M" { // months in some tools, minutes in others
		return 0
	}
	switch strings.ToLower(name) {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}
