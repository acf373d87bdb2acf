package compare

import "testing"

func TestOnlyWhatLagMayExplainIsLeftUnjudged(t *testing.T) {
	const switched = "k=on k=off k=on j=1 "
	for _, c := range []struct {
		a, b     string
		complete bool
		want     string
	}{
		{a: switched + "k=off k=on", b: "k=on", want: "unsettled x1"},
		{a: switched + "k=off k=on", b: "k=on", complete: true, want: "missing 3 - x1"},
		{a: "m=1 n=1 " + switched + "k=off k=on", b: "n=1 k=on", want: "missing 0 - x1, unsettled x1"},
		{a: switched + "n=1", b: "k=on n=1", want: "missing 3 - x1"},
	} {
		b := one(restamped(parse("_ _ _ _ _ _ _ " + c.b)))
		b.compacts = true
		if got := describe(compareLogs(t, one(parse(c.a)), b, Options{Complete: c.complete}, 0)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
