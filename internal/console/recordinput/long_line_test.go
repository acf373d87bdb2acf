package recordinput

import (
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestAHugeLineFailsAloneAndIsNotHeld(t *testing.T) {
	in := io.MultiReader(io.LimitReader(new(endless), 64<<20), strings.NewReader("\nnext\n"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := readFiles(t, Options{Kind: Lines, MaxRecordSize: 1 << 20}, fileOf("", in))
	runtime.ReadMemStats(&after)
	if !strings.Contains(got, "1048576 bytes of max.request.size") || !strings.Contains(got, "next") {
		t.Errorf("it reads as %s", got)
	}
	if took := after.TotalAlloc - before.TotalAlloc; took > 16<<20 {
		t.Errorf("it took %d bytes", took)
	}
}
