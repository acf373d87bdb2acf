package filter

import (
	"slices"
	"strings"
	"testing"

	"kwhere/kafka/record"
)

func expression(t *testing.T, text string) *Expression {
	t.Helper()
	e, err := NewExpression(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestValuesAreExactAndProblemsAreNotNull(t *testing.T) {
	for _, c := range []struct{ expr, value, want string }{
		{".value.n", `{"n":123456789012345678901234567890}`, "123456789012345678901234567890"},
		{".value.n + 1", `{"n":9007199254740993}`, "9007199254740994"},
		{".value.n", `{"n":1.10}`, "1.10"},
		{".value.n", `{"n":"a\u00e9"}`, "aé"},
		{".value.n", `{}`, "null"},
		{".value[]", `[1,"a"]`, `[1,"a"]`},
		{".value", "\xff\xfeA", "\xff\xfeA"},
		{".value.n", `{"n":1`, "undecoded"},
		{".offset", `{"n":1`, "0"},
		{".value.n.m", `{"n":1}`, "failed"},
	} {
		value := []byte(c.value)
		result := expression(t, c.expr).Eval(t.Context(), origin, &record.Record{Value: value})
		clear(value)
		got := result.Value().Text()
		if result.Undecoded != nil {
			got = "undecoded"
		} else if result.Problem() != nil {
			got = "failed"
		}
		if got != c.want {
			t.Errorf("%s of %s is %q, want %q", c.expr, c.value, got, c.want)
		}
	}
}

func TestOnlyFiniteNumbersAreNumbers(t *testing.T) {
	var got []string
	for _, v := range expression(t, `1, 0.5, .value[0], .value[0] * 10, nan, infinite, "1", null`).
		Eval(t.Context(), origin, &record.Record{Value: []byte("[9223372036854775807]")}).Values {
		if n, ok := v.Number(); ok {
			got = append(got, n.String())
		}
	}
	if !slices.Equal(got, []string{"1", "0.5", "9223372036854775807", "92233720368547758070"}) {
		t.Errorf("the numbers are %v", got)
	}
}

func TestPathsThatNoRecordHasAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		".value.ship.zip > 1":              "",
		".value.note == 1":                 "",
		".value.shp.zip > 1":               ".value.shp",
		`.value.ship."Z p" // .key.id`:     `.value.ship."Z p" .key.id`,
		"any(.value.items[]; .sku == 1)":   "",
		".value.items[] | .sku, .skew":     ".value.items[].skew",
		".state == 1":                      ".state",
		".transaction, .value_error, .key": "",
	} {
		e := expression(t, text)
		if e.Hint() != "" {
			t.Errorf("%s has the hint %q before any record", text, e.Hint())
		}
		for _, value := range []string{`{"ship":{"zip":1},"note":null}`, `{"items":[{"sku":1},{}]}`, "text"} {
			e.Eval(t.Context(), origin, &record.Record{Value: []byte(value)})
		}
		if got := strings.Join(e.Missing(), " "); got != want || (e.Hint() == "") != (want == "") {
			t.Errorf("%s misses %q, want %q; the hint is %q", text, got, want, e.Hint())
		}
	}
	f := compile(t, Query{Where: `.state == "Paid"`}, nil)
	if hits(t.Context(), f) != "" || !strings.Contains(f.Hint(), "as in .value.state") {
		t.Errorf("the hint is %q", f.Hint())
	}
}
