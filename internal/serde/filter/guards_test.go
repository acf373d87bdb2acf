package filter

import (
	"strings"
	"testing"

	"github.com/itchyny/gojq"

	"kwhere/kafka/record"
)

func TestGuardsChangeNoAnswer(t *testing.T) {
	const input = `{"a":[1,[2,3],{"b":"x,y"}],"s":"Foo bar foo","n":2,"o":{"p":{"q":1}},"z":null}`
	for _, text := range []string{
		`.a[5] = (1, 2)`, `.a[1:] = [9]`, `(.a[0], .n) |= . + 1`, `.a[] |= empty`, `.n += (1, 2)`, `.s *= .n`, `.s /= " "`, `.n -= 1`,
		`.z //= 3`, `(.. | numbers) %= 2`, `.a[-9] = 1`, `.s.x = 1`, `.z[2].y = .n`, `1 = 2`, `first(.a[]) = 0`, `.a[] += 1`,
		`setpath(["z", 1], ["y"]; 1, 2)`, `pick(.a[1][1], .n)`, `fromstream(tostream)`, `del(.a[.n + .a[0] - 1])`,
		`path(.a[] | select(tostring + "" == "1"))`, `(.a[0], .n) + (.n, 10 * .n)`, `.o * {p: {r: 2}}`, `.s / "o"`, `.n / .n`, `.s + .n`,
		`"\(.n, .s)-\(.a, .z)"[1:]`, `@uri "a b\(.s)/\(.a)"`, `{"\(.n)\(.n)": 1}`,
		`.a[1] | @csv, @tsv, @sh, @json, @text, @html, format("csv")`,
		`.s | @base64 | ., @base64d`, `.a | flatten, flatten(0), tojson, (tojson | fromjson)`, `.a[1] | add, add(.[], 1), join("-", "")`,
		`[[1], [2, 3]] | transpose`, `.s | explode, split(" ", "o"), split("O"; "i"), indices("o"), [splits("o")], [splits("O"; "i")]`,
		`.s | match("o"), match(["f", "gi"]), match("o"; "g"), capture("(?<x>o+)"; "g"), [scan("o+")], [scan("F"; "i")]`,
		`.s | sub("o"; "1", "2"), sub("(?<x>F)"; .x + "!"; "gi"), gsub("o"; "0"), gsub("F"; ""; "i")`, `.s | gsub("("; "")`,
		`.n | strftime("%Y")`, `def tojson: 7; def add: 8; tojson, add, @json`, `.n | explode`,
	} {
		query, err := gojq.Parse(`"` + strings.ReplaceAll(input, `"`, `\"`) + `" | fromjson | [` + text + `]`)
		if err != nil {
			t.Fatal(text, err)
		}
		want, _ := query.Run(nil).Next()
		got := expression(t, ".value | ["+text+"]").Eval(t.Context(), origin, &record.Record{Value: []byte(input)})
		if _, fails := want.(error); fails != (got.Err != nil) || !fails && string(got.Value().JSON()) != string(Value{want}.JSON()) {
			t.Errorf("%s gives %s, %v, and not %v", text, got.Value().JSON(), got.Err, want)
		}
	}
}

func TestGuardsLeaveRoomForALargeRecord(t *testing.T) {
	r := &record.Record{Value: []byte(`{"text":"` + strings.Repeat("some words and more ", 100_000) + `end"}`)}
	for _, text := range []string{
		`tojson | fromjson`, `.text + .text`, `.text | split(" ") | join("_")`, `.text | gsub("end"; "x" * 1000)`,
	} {
		if got := expression(t, ".value | "+text).Eval(t.Context(), origin, r); got.Err != nil || len(got.Value().JSON()) < 2e6 {
			t.Errorf("%s gives %d bytes, %v", text, len(got.Value().JSON()), got.Err)
		}
	}
}
