package human

import (
	"testing"
	"time"
)

func TestTimesShowWhatDiffersFromToday(t *testing.T) {
	at := time.Date(2024, 3, 5, 14, 5, 13, 101e6, time.UTC)
	today, nextMonth, nextYear := at.Add(time.Hour), at.AddDate(0, 1, 0), at.AddDate(1, 0, 0)
	for _, c := range [][2]string{
		{Moment(at, today), "14:05:13 UTC"},
		{Moment(at, nextMonth), "2024-03-05 14:05:13 UTC"},
		{Recent(at, today), "14:05:13"},
		{Recent(at, nextMonth), "Mar 05 14:05:13"},
		{Recent(at, nextYear), "2024-03-05 14:05"},
		{RecentMillis(at, today), "14:05:13.101"},
		{RecentMillis(at, nextYear), "2024-03-05 14:05"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
