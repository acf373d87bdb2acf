package outline

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"pgregory.net/rapid"

	"kwhere/internal/serde/jsontext"
)

// drawJSON has odd and repeated names, odd spacing and numbers that no float holds.
func drawJSON(t *rapid.T, depth int) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
	kind := pick("scalar", "{}", "[]")
	if kind == "scalar" || depth == 0 {
		return pick("9007199254740993", "1.10", "null", "true", `""`, `"a\": [,"`)
	}
	var items []string
	for range rapid.IntRange(0, 3).Draw(t, "") {
		name := ""
		if kind == "{}" {
			name = pick(`"a"`, `"\u0061"`, `"end"`, `""`, `"1x"`, `"a.b"`, `"\\(x)\"\n"`, `"東"`, `"__loc__"`) + pick(":", " : ")
		}
		items = append(items, name+drawJSON(t, depth-1)+pick("", " "))
	}
	return kind[:1] + pick("", "\n ") + strings.Join(items, ",") + kind[1:]
}

func TestLinesAreThoseOfIndentAndPathsLeadJQToTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := []byte(" " + drawJSON(t, 4) + "\n")
		o, indented := New(src), strings.Split(string(jsontext.Indent(src)), "\n")
		if o.Len() != len(indented) {
			t.Fatalf("%d lines for %q", o.Len(), indented)
		}
		for i, want := range indented {
			line := o.Line(i)
			got := strings.Repeat("  ", line.Depth) + string(line.Key)
			if line.Key != nil {
				got += ": "
			}
			if got+string(line.Text) != strings.TrimSuffix(want, ",") || line.Comma != strings.HasSuffix(want, ",") {
				t.Fatalf("line %d is %+v, not %s", i, line, want)
			}
			path, ok := o.Path(".", i)
			if !ok {
				continue
			}
			query, err := gojq.Parse(path)
			if err != nil || !json.Valid(o.Value(i)) {
				t.Fatalf("%s is %s: %v", path, o.Value(i), err)
			}
			if found, _ := query.Run(jsontext.Native(src)).Next(); !reflect.DeepEqual(found, jsontext.Native(o.Value(i))) {
				t.Fatalf("%s gives %v, not %s", path, found, o.Value(i))
			}
		}
	})
}

func TestFoldedLinesAreTheSameInBothDirections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := New([]byte(drawJSON(t, 4)))
		line := rapid.IntRange(0, o.Len()-1)
		o.FoldFrom(rapid.IntRange(0, 4).Draw(t, "depth"))
		o.Toggle(line.Draw(t, "toggled"))
		revealed := line.Draw(t, "revealed")
		o.Reveal(revealed)
		var down, up []int
		for i := 0; i < o.Len(); i = o.Next(i) {
			down = append(down, i)
		}
		for i := o.Previous(o.Len()); i >= 0; i = o.Previous(i) {
			up = slices.Insert(up, 0, i)
		}
		if !slices.Equal(down, up) || !slices.Contains(down, revealed) || !slices.Contains(down, o.Shown(line.Draw(t, "any"))) {
			t.Fatalf("down %v, up %v", down, up)
		}
	})
}

func TestAMemberThatALaterOneHidesHasNoPath(t *testing.T) {
	o := New([]byte(`{"a":{"b":1},"\u0061":2}`))
	if path, ok := o.Path(".value", 2); ok {
		t.Errorf("the hidden member is %s", path)
	}
	if path, _ := o.Path(".value", 4); path != ".value.a" {
		t.Errorf("the last member is %q", path)
	}
}
