package safetext

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"注文-🚀":             "注文-🚀",
		"a\x1b[2Jb":        `a\x1b[2Jb`,
		"\x1b]0;title\a":   `\x1b]0;title\x07`,
		"a\r\n\tb":         `a\r\n\tb`,
		"\xff\xfe\x00A":    `\xff\xfe\x00A`,
		"\u009b2J\u202eab": `\u009b2J\u202eab`,
		"\ufffd":           "\ufffd",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Lines("a\nb\r"); got != "a\nb\\r" {
		t.Errorf("Lines gave %q", got)
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b[2J\xff\u202e")
	f.Fuzz(func(t *testing.T, text string) {
		safe := Line(text)
		if !utf8.ValidString(safe) || strings.ContainsFunc(safe, harmful) || Line(safe) != safe {
			t.Errorf("Line(%q) = %q", text, safe)
		}
	})
}
