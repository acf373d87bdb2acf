package filter

import (
	"testing"

	"kwhere/kafka/record"
)

func TestEveryJSONEscapeIsSearchedAsItsCharacter(t *testing.T) {
	for _, c := range []struct {
		grep, data string
		want       bool
	}{
		{"Zürich", `{"city":"Z\u00fcrich"}`, true},
		{"(?i)ZÜRICH", ` ["Z\u00FCrich"]`, true},
		{`"city":"Z.rich"`, `{"city":"Z\u00fcrich"}`, true},
		{`Z\\u00fcrich`, `{"city":"Z\u00fcrich"}`, true},
		{"😀", `"\ud83d\ude00"`, true},
		{"a<b", `{"x":"a\u003cb"}`, true},
		{"https://a/b", `{"url":"https:\/\/a\/b"}`, true},
		{`say "hi"`, `{"x":"say \"hi\""}`, true},
		{`C:\\new`, `{"x":"C:\\new"}`, true},
		{`a\x08\f\n\r\tb`, `{"x":"a\b\f\n\r\tb"}`, true},
		{`"city":"Zürich"`, `{"payload":"{\"city\":\"Z\\u00fcrich\"}"}`, true},
		{"Zürich", `{"cut":"Z\u00fcrich \ud83d\u00`, true},
		{"Zürich", `{"x":"Z\\u00fcrich"}`, false},
		{`\n`, `C:\new`, false},
	} {
		data := []byte(c.data)
		for _, r := range []record.Record{{Value: data}, {Key: data}, {Headers: []record.Header{{Key: "h", Value: data}}}} {
			if got := compile(t, Query{Grep: c.grep}, nil).Match(t.Context(), origin, &r); got != c.want || string(data) != c.data {
				t.Errorf("%s in %s: %v", c.grep, c.data, got)
			}
		}
	}
}

func TestALiteralThatIsAbsentCostsNoAllocation(t *testing.T) {
	f := compile(t, Query{Grep: "refunded"}, nil)
	r := record.Record{Key: []byte("k"), Value: []byte(`{"note":"say \"paid\"\n"}`)}
	if n := testing.AllocsPerRun(10, func() { f.Match(t.Context(), origin, &r) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
