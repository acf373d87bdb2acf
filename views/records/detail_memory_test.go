//go:build !race

// The race detector turns off optimisations that save allocations, so .ci/run runs this without it.

package records

import (
	"runtime"
	"strings"
	"testing"
)

func TestALargeValueTakesASmallMultipleOfItsSize(t *testing.T) {
	const size = 2 << 20
	for _, item := range []string{`{"id":12345,"state":"paid"},`, "0,", `"` + strings.Repeat("x", size/2) + `",`} {
		row := rowWith([]byte("[" + strings.Repeat(item, size/len(item)) + `"end"]`))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		d := new(detail)
		d.render(row, 78, 22, true)
		d.search("end")
		d.render(row, 78, 22, true)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 5*uint64(len(row.Value)) || d.matches != 1 {
			t.Errorf("%.30s: %d bytes allocated, %d matches", item, taken, d.matches)
		}
	}
}
