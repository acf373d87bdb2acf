package when

import (
	"strings"
	"testing"
	"time"

	"kwhere/internal/text/human"
)

var (
	berlin, _ = time.LoadLocation("Europe/Berlin")
	now       = time.Date(2026, 12, 25, 15, 0, 0, 0, time.UTC)
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" 42 ":                              "offset 42",
		"Earliest":                          "earliest",
		"latest":                            "latest",
		"now":                               "2026-12-25 16:00:00 +01:00",
		"-15m":                              "2026-12-25 15:45:00 +01:00",
		"15m ago":                           "2026-12-25 15:45:00 +01:00",
		"1 hour 5 minutes ago":              "2026-12-25 14:55:00 +01:00",
		"-2h30m":                            "2026-12-25 13:30:00 +01:00",
		"now-1.5h":                          "2026-12-25 14:30:00 +01:00",
		"-3d":                               "2026-12-22 16:00:00 +01:00",
		"14:05":                             "2026-12-25 14:05:00 +01:00",
		"12:05 am":                          "2026-12-25 00:05:00 +01:00",
		"2:05PM UTC":                        "2026-12-25 15:05:00 +01:00",
		"yesterday":                         "2026-12-24 00:00:00 +01:00",
		"yesterday 14:05":                   "2026-12-24 14:05:00 +01:00",
		"2026-07-01":                        "2026-07-01 00:00:00 +02:00",
		"2026/7/1 9:00 CEST":                "2026-07-01 09:00:00 +02:00",
		"2026-12-25T14:05":                  "2026-12-25 14:05:00 +01:00",
		"2026-12-25 14:05:06.12":            "2026-12-25 14:05:06.120 +01:00",
		"[2026-12-25 14:05:06,123]":         "2026-12-25 14:05:06.123 +01:00",
		"2026-12-25T14:05:06Z":              "2026-12-25 15:05:06 +01:00",
		"2026-12-25T14:05:06-03:30":         "2026-12-25 18:35:06 +01:00",
		"2026-12-25 14:05 +0530":            "2026-12-25 09:35:00 +01:00",
		"2026-12-25 14:05 UTC+8":            "2026-12-25 07:05:00 +01:00",
		"2026-12-25 09:00 America/New_York": "2026-12-25 15:00:00 +01:00",
		"2026-10-25 02:30 +02:00":           "2026-10-25 02:30:00 +02:00",
		"2026-10-25 03:30":                  "2026-10-25 03:30:00 +01:00",
		"2026-09-06 America/Santiago":       "2026-09-06 06:00:00 +02:00", // a day with no midnight
		"2026-12-30-10:00":                  "2026-12-30 10:00:00 +01:00",
		"2026-12-30 -10:00":                 "2026-12-30 11:00:00 +01:00",
		"Dec 30 14:05":                      "2026-12-30 14:05:00 +01:00",
		"3 march 2025":                      "2025-03-03 00:00:00 +01:00",
		"Dec 30, 2025 2:05 pm":              "2025-12-30 14:05:00 +01:00",
		"Wed Dec 30 14:05:06 UTC 2026":      "2026-12-30 15:05:06 +01:00",
		"offset 1798624800000":              "offset 1798624800000",
		"@1798624800000":                    "2026-12-30 11:00:00 +01:00",
		"@1000":                             "1970-01-01 01:00:01 +01:00",
	} {
		got, err := Parse(text, now, berlin)
		if err != nil || got.String() != want {
			t.Errorf("%q = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseRefusesWithTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "give an offset",
		"1798624800000":        "did you mean the time 2026-12-30 11:00:00 +01:00? Write @1798624800000",
		"20261230110000":       "Write @1798624800000",
		"@1798624800":          "for 2026-12-30 11:00:00 +01:00, write @1798624800000",
		"@1798624800000000":    "Unix microseconds",
		"@20261230":            "for 2026-12-30 00:00:00 +01:00",
		"2026-12-30-10":        `write "2026-12-30 10:00"`,
		"10:00-11:00":          "may be a range",
		"-10:00":               "cannot read",
		"Feb 30":               "no such day",
		"soon":                 "give an offset",
		"01/02/2024":           "2024-01-02 or 2024-02-01",
		"25.12.2026 14:05":     "write 2026-12-25",
		"-15":                  "-15m",
		"15m":                  "write -15m",
		"-3M":                  "unknown unit",
		"-99999999999d":        "too long ago",
		"99999999999999999999": "too large",
		"2026-02-30":           "no such day",
		"24:00":                "no such time",
		"14:05 CST":            "unknown time zone",
		"2026-10-25 02:30":     `"2026-10-25 02:30:00 +02:00" or "2026-10-25 02:30:00 +01:00"`,
		"2026-03-29 02:30":     "skipped",
	} {
		if got, err := Parse(text, now, berlin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q = %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestParseTimeTakesMilliseconds(t *testing.T) {
	got, err := ParseTime("1700000000123", now, time.UTC)
	if err != nil || Format(got) != "2023-11-14 22:13:20.123 UTC" {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := ParseTime("earliest", now, time.UTC); err == nil {
		t.Errorf("earliest = %v", got)
	}
}

func FuzzEchoReadsBack(f *testing.F) {
	for _, seed := range []string{"-15m", "2026-12-25 14:05:06,123", "yesterday 1:00 pm +05:45"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, err := ParseTime(text, now, berlin)
		if err != nil || at.Year() < 1970 || at.Year() > 9999 {
			return
		}
		if again, err := ParseTime(Format(at), now, time.UTC); err != nil || again.UnixMilli() != at.UnixMilli() {
			t.Errorf("%q is echoed as %q, which reads as %v, %v", text, Format(at), again, err)
		}
	})
}

func TestANumberThatLooksLikeATimeIsAnOffsetOnlyWithinTheLog(t *testing.T) {
	for text, meant := range map[string]string{"20261230": "2026-12-30 00:00:00 +01:00", "1798624800": "2026-12-30 11:00:00 +01:00"} {
		p, err := Parse(text, now, berlin)
		if err != nil || p.Kind != Offset || p.CheckOffset(p.Offset) != nil {
			t.Fatalf("%s = %v, %v", text, p, err)
		}
		if err := p.CheckOffset(500); err == nil || !strings.Contains(err.Error(), meant) {
			t.Errorf("%s past the end: %v", text, err)
		}
	}
	for _, text := range []string{"999", "offset 20261230", "2026-12-30"} {
		if p, _ := Parse(text, now, berlin); p.CheckOffset(500) != nil {
			t.Errorf("%s is refused", text)
		}
	}
}

func TestADateWithoutAYearIsNotTakenToBeMonthsAhead(t *testing.T) {
	_, err := Parse("Dec 30 14:05", now.AddDate(0, 0, 8), berlin)
	if err == nil || !strings.Contains(err.Error(), `"2026-12-30 14:05"`) {
		t.Errorf("got %v", err)
	}
}

func TestEveryPrintedTimeReadsBack(t *testing.T) {
	const today, thisYear = 0, -200
	for layout, days := range map[string]int{
		"15:04:05.000": today, time.TimeOnly: today, "15:04:05 MST": today,
		"Jan 02 15:04:05": thisYear, "Jan _2 15:04:05": thisYear,
		"2006-01-02 15:04": -900, "2006-01-02 15:04 MST": -900, "2006-01-02 15:04:05.000": -900, "2006-01-02 15:04:05.000 MST": -900,
		time.RFC3339: -900, "2006-01-02T15:04:05.000000000Z07:00": -900, time.DateTime: 20_000_000,
	} {
		for _, zone := range []string{"UTC", "Europe/Berlin", "America/Sao_Paulo", "Asia/Kathmandu", "Australia/Sydney"} {
			loc, _ := time.LoadLocation(zone)
			at := now.In(loc).AddDate(0, 0, days)
			if got, err := ParseTime(at.Format(layout), now, loc); err != nil || !got.Equal(at) {
				t.Errorf("%q in %s = %v, %v", at.Format(layout), zone, got, err)
			}
		}
	}
	for _, age := range []time.Duration{time.Second / 2, 5 * time.Second, 59 * time.Minute, 3 * time.Hour, 40 * day, 1200 * day} {
		if got, err := ParseTime(human.Duration(age)+" ago", now, berlin); err != nil || now.Sub(got) != age {
			t.Errorf("%s ago = %v, %v", human.Duration(age), got, err)
		}
	}
}
