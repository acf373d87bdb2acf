package filter

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/itchyny/gojq"

	"kwhere/kafka/record"
)

// Unguarded, each would take some hundred MiB in one step, so that a fault here cannot exhaust the machine.
func TestNoSingleStepPassesTheMemoryLimit(t *testing.T) {
	const (
		mib = `("x" * 1048576)`
		// These take little memory, since their parts are shared.
		copies = mib + ` as $s | [range(300) | $s]`
		tree   = `reduce range(24) as $_ (1; [., .])`
		object = `reduce range(20) as $_ ({}; {a: ., b: .})`
	)
	for _, text := range []string{
		`[] | .[2e7] = 1`, `[] | .[2e7] |= 1`, `[] | .[2e7] += 1`, `[] | .[2e7] //= 1`, `.a[1e7 + 1e7].b = 1`, `[] | .[:1][2e7] = 1`,
		`null | setpath([2e7]; 1)`, `null | setpath([range(20) | 1e6]; 1)`, `null | getpath([2e7]) = 1`, `null | pick(.[2e7])`,
		`fromstream([[2e7], 1], [[2e7]])`, `try ([] | .[2e7] = 1) catch false`, `([] | .[2e7] = 1)?`,
		`"x" | . *= 3e8`, `{a: 3e8} | .a *= "x"`, `try ("x" * 3e8) catch false`, object + ` | . * .`,
		`"x" * 2e7 | . + . | . + . | . + . | . + .`, `"x" * 2e7 | . += . | . += . | . += .`,
		`"x" * 2e7 | "` + strings.Repeat(`\(.)`, 20) + `"`,
		copies + ` | add`, copies + ` | add(.[])`, copies + ` | join("")`, `[range(300)] | join(` + mib + `)`,
		copies + ` | tojson`, copies + ` | tostring`, copies + ` | "\(.)"`, copies + ` | @csv`, copies + ` | @sh "\(.)"`,
		copies + ` | @base64`, copies + ` | format("tsv")`, copies + ` | error`, copies + ` | .[]`,
		copies, tree, tree + ` | flatten`, tree + ` | flatten(30)`,
		`[[range(5000)], (range(5000) | [])] | transpose`, `"%1000Y" * 3e5 | . as $f | 0 | strftime($f)`,
		`"x" * 1e7 | explode`, `"x" * 1e7 | split("")`, `"x" * 1e7 | . / "x"`, `"x" * 1e7 | . /= ""`, `"x" * 1e7 | indices("x")`,
		`"[" + "{\"a\":1}," * 1e6 + "1]" | fromjson`,
		mib + ` | [match(""; "g")]`, mib + ` | [match(["", "g"])]`, mib + ` | [scan(".")]`, mib + ` | capture("(?<a>.)"; "g")`,
		mib + ` | gsub("X"; "y"; "i")`, mib + ` as $s | "y" * 300 | gsub("y"; $s)`, mib + ` as $s | "y" * 300 | sub("y"; $s; "g")`,
		`"x" * 1e7 | split(""; null)`, `[] | {a: 2e7} as $o | .[$o.a] = 1`, `{a: 2e7} | .b[.a] = 1`,
	} {
		e := expression(t, text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := e.Eval(t.Context(), origin, &samples[0]).Err
		runtime.ReadMemStats(&after)
		if took := (after.TotalAlloc - before.TotalAlloc) >> 20; !errors.Is(err, ErrLimit) || took > 200 || e.runaways.Load() != 1 {
			t.Errorf("%s takes %d MiB, and ends with %.200v", text, took, err)
		}
	}
}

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
