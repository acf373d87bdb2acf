//go:build !race

// Under the race detector a sync.Pool drops what it is given, and regular expressions allocate ten times as much.
// So .ci/run runs this without it.

package filter

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

// Unguarded, each would take some hundred MiB in one step, so that a fault here cannot exhaust the machine.
func TestASingleStepStopsAtTheLimitOfMemory(t *testing.T) {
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
