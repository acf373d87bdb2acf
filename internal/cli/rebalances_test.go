package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"kwhere/internal/demo/sim"
)

func TestRebalancesIsIncompleteWhenALimitLeavesGenerationsOut(t *testing.T) {
	simulated, err := sim.Start(sim.Options{ConsumerOffsets: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = simulated.Close() })
	record := func(group, member string, n int) {
		past := slices.Repeat([]sim.Generation{{At: time.Now(), Owners: map[string][]int32{member: {0}}}}, n)
		if err := simulated.RecordPast(t.Context(), group, "t", past); err != nil {
			t.Fatal(err)
		}
	}
	record("few", "a", 3)
	run(t, "", "-b", simulated.Brokers[0], "rebalances", "few").expect(t, exitDone)
	record("many", "a", 301)
	run(t, "", "-b", simulated.Brokers[0], "rebalances", "many").expect(t, exitPartial, "only the last 300 generations")
	if err := simulated.CreateTopic("t", 1, nil); err != nil {
		t.Fatal(err)
	}
	run(t, "", "-b", simulated.Brokers[0], "groups", "reset", "large", "--topic", "t", "--to", "earliest", "--yes").expect(t, exitDone)
	record("large", strings.Repeat("a", 5000), 200)
	run(t, "", "-b", simulated.Brokers[0], "rebalances", "large", "--scan-mib", "1").expect(t, exitPartial, "--scan-mib")
}
