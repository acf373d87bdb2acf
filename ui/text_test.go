package ui

import (
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"kwhere/themes"
)

func lineTexts(lines []Text) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.String())
	}
	return texts
}

func TestWrapBreaksAtSpacesAndInsideLongWords(t *testing.T) {
	got := lineTexts(Cat(Bad("broker 2 "), Plain("at internal.example:9092 注文注文注文")).Wrap(10))
	if want := []string{"broker 2", "at", "internal.e", "xample:909", "2", "注文注文注", "文"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTextFitsExactlyAndIsHarmless(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "word ", "注", "🚀", "é", "\x1b[2J", "\n", "\xff", "\u202e"})
	rapid.Check(t, func(t *rapid.T) {
		part := func() string { return strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "") }
		text, width := Cat(Plain(part()), Dim(part())), rapid.IntRange(2, 30).Draw(t, "width")
		for _, fitted := range []Text{text.Fit(width), text.Right(width)} {
			if ansi.StringWidth(fitted.String()) != width || strings.ContainsAny(fitted.String(), "\x1b\n\u202e") {
				t.Fatalf("%q is not %d harmless cells", fitted, width)
			}
		}
		lines := text.Wrap(width)
		if slices.ContainsFunc(lines, func(line Text) bool { return line.Width() > width }) {
			t.Fatalf("%q is wider than %d", lineTexts(lines), width)
		}
		got, want := strings.Join(lineTexts(lines), ""), text.String()
		if strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(want, " ", "") {
			t.Fatalf("wrapping %q gave %q", want, got)
		}
	})
}

func TestGaugeShowsALittleAndFillsOnlyWhenFull(t *testing.T) {
	for fraction, want := range map[float64]string{0: "▁▁▁▁", 0.001: "▂▁▁▁", 0.5: "▇▇▁▁", 0.999: "▇▇▇▆", 1: "▇▇▇▇", 7: "▇▇▇▇"} {
		if got := Gauge(4, fraction, themes.Plain).String(); got != want {
			t.Errorf("%v: got %s, want %s", fraction, got, want)
		}
	}
	if got := Sparkline(3, []float64{9, 0, 1, 6}, themes.Plain).String(); got != "▁▂▇" {
		t.Errorf("the sparkline is %s", got)
	}
}

func TestInputKeepsPastedControlCharacters(t *testing.T) {
	var input Input
	input.Press(Key{Type: tea.KeyRunes, Runes: []rune("a\tb\r\nc\ufffd"), Paste: true})
	if got := input.Value(); got != "a\tb\nc\ufffd" {
		t.Errorf("got %q", got)
	}
	input.Set(strings.Repeat("注", 50) + "end")
	if got := input.Render(10, true); got.Width() > 10 || !strings.HasSuffix(got.String(), "注end ") {
		t.Errorf("the cursor is out of view in %q", got)
	}
}

func TestAbridgeKeepsBothEndsOfNames(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"orders-0", 8, "orders-0"},
		{"emea.payments.settlement-12", 15, "emea.pa…ment-12"},
		{"a invoice-processor-7d9f8-x2k4q joined", 24, "a invoice…8-x2k4q joined"},
		{"請求書処理-東京-本番環境", 13, "請求書…番環境"},
		{"請求書処理-東京-本番環境", 12, "請求…番環境"},
		{"many short words are clipped", 12, "many short …"},
	} {
		if got := Plain(c.text).Abridge(c.width).String(); got != c.want {
			t.Errorf("%q in %d is %q, not %q", c.text, c.width, got, c.want)
		}
		for width := range 40 {
			if got := Plain(c.text).Abridge(width); got.Width() > width {
				t.Errorf("%q is wider than %d", got, width)
			}
		}
	}
}
