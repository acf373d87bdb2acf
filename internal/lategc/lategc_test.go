package lategc

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func pace() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheFirstCollectionIsLate(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Log("GOGC is set, so the pace is the user's")
		return
	}
	for deadline := time.Now().Add(time.Minute); pace() != 100; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("the pace stays at %d%%", pace())
		}
	}

	defer debug.SetGCPercent(debug.SetGCPercent(70))
	restore(100)
	if pace() != 70 {
		t.Errorf("a subcommand chose 70%%, and has %d%%", pace())
	}
}
