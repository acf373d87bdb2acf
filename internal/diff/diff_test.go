package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

func rowOf(value []byte, headers ...string) *records.Row {
	r := &records.Record{Record: record.Record{Value: value}}
	for _, header := range headers {
		name, text, _ := strings.Cut(header, "=")
		r.Headers = append(r.Headers, record.Header{Key: name, Value: []byte(text)})
	}
	return &records.Row{Record: r, DecodedValue: serde.Detect(value)}
}

func TestRecords(t *testing.T) {
	text := func(value string, headers ...string) *records.Row { return rowOf([]byte(value), headers...) }
	for _, c := range []struct {
		a, b *records.Row
		want string
	}{
		{text(`{"a":1}`, "h=1"), text(`{"a":1}`, "h=1"), ""},
		{text(`{"id":9007199254740993,"x":null}`), text(`{"id":9007199254740992,"a b":{}}`),
			`.id 9007199254740993 → 9007199254740992, -.x, +."a b" {}`},
		{text(`{"a":"\u00fc","b":[1]}`), text(` {"b":[ 1 ],"a":"ü"}`), ".value rewritten"},
		{text(`{"a":1,"a":2}`), text(`{"a":2,"a":1}`), ".a 2 → 1"},
		{text(`[{"n":1},{"n":2},{"n":3}]`), text(`[0,{"n":1},{"n":2},{"n":4}]`), "+[0] 0, [3].n 3 → 4"},
		{text(`[1,2,3,4,5,6]`), text(`[]`), "-[0], -[1], -[2], -[3], and 2 more"},
		{text(`{"a":1}`), rowOf(nil), `.value {"a":1} → null`},
		{text(""), rowOf(nil), `.value "" → null`},
		{text("one"), text("two"), `.value "one" → "two"`},
		{text("a\nb\nc"), text("a\nc\n"), `-.value line 2, +.value line 3 ""`},
		{text("\xff\x00\x01\x02"), text("\xff\x00\x09\x02"), `.value byte 2 "01" → "09"`},
		{text("", "h=1", "h=2", "x=y"), text("", "h=1", "h=3", "t=z"), `h[1] "2" → "3", -x, +t "z"`},
		{text("", "a=1", "b=2"), text("", "b=2", "a=1"), ".headers rewritten"},
	} {
		if got := Summary(Records(c.a, c.b)); got != c.want {
			t.Errorf("%q against %q:\n got %s\nwant %s", c.a.Value, c.b.Value, got, c.want)
		}
		for range Records(c.a, c.b) {
			break // the runtime panics if more is yielded
		}
	}
}

func TestAnInsertionDoesNotShiftALongArray(t *testing.T) {
	var middle strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&middle, `{"id":%d},`, i)
	}
	if got := Summary(JSON(".", []byte("["+middle.String()+"1]"), []byte("[0,"+middle.String()+"2]"))); got != "+.[0] 0, .[5001] 1 → 2" {
		t.Errorf("got %s", got)
	}
}

func TestTheChangesTurnOneArrayIntoTheOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 12)
		a, b := append([]int{}, list.Draw(t, "a")...), append([]int{}, list.Draw(t, "b")...)
		textA, _ := json.Marshal(a)
		textB, _ := json.MarshalIndent(b, "", " ")
		changes, got := slices.Collect(JSON(".", textA, textB)), slices.Clone(a)
		read := func(c Change) (index, value int) {
			_, _ = fmt.Sscanf(c.Path+string(c.New), ".[%d]%d", &index, &value)
			return index, value
		}
		for _, c := range slices.Backward(changes) {
			if i, _ := read(c); c.Kind == Removed {
				got = slices.Delete(got, i, i+1)
			}
		}
		for _, c := range changes {
			if i, value := read(c); c.Kind == Added {
				got = slices.Insert(got, i, value)
			} else if c.Kind == Changed {
				got[i] = value
			}
		}
		if !slices.Equal(got, b) {
			t.Fatalf("%v makes %v", changes, got)
		}
	})
}
