package when

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/text/lazyregexp"
)

// namedMonth matches "Dec 30 14:05", "30 Dec 2026" and "Wed Dec 30 14:05:06 UTC 2026".
var namedMonth = lazyregexp.New(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?` +
	`(?:(?P<month>[a-z]{3,9})\s+(?P<day>\d\d?)|(?P<dayFirst>\d\d?)\s+(?P<monthLast>[a-z]{3,9})),?` +
	`(?:\s+(?P<year>\d{4}),?)?(?P<rest>\s.*?)??(?:\s+(?P<yearLast>\d{4}))?$`)

// withNumericDate rewrites a date that names its month as year-month-day, and returns any other text as it is.
// Without a year it is this year's, since that is when screens leave the year out.
func withNumericDate(text string, now time.Time) (string, error) {
	m := namedMonth.FindStringSubmatch(text)
	if m == nil {
		return text, nil
	}
	part := func(name string) string { return m[namedMonth.SubexpIndex(name)] }
	month := monthNamed(part("month") + part("monthLast"))
	if month == 0 {
		return text, nil
	}
	afterYear := fmt.Sprintf("-%02d-%02s%s", month, part("day")+part("dayFirst"), part("rest"))
	if year := cmp.Or(part("year"), part("yearLast")); year != "" {
		return year + afterYear, nil
	}
	if month > now.Month()+6 { // December, typed in January
		return "", fmt.Errorf(`%q has no year, and this year's is far ahead: write "%d%s" or "%d%[3]s"`,
			text, now.Year()-1, afterYear, now.Year())
	}
	return fmt.Sprint(now.Year(), afterYear), nil
}

// monthNamed returns 0 unless name is the start of a month's English name.
func monthNamed(name string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(name)) {
			return month
		}
	}
	return 0
}
