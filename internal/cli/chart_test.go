package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestChart(t *testing.T) {
	c := newConsumed(t, "t", 2)
	noon := time.Date(2024, time.March, 5, 12, 0, 0, 0, time.UTC)
	for i, second := range []time.Duration{0, 1, 20, 61, 62} {
		r := &kgo.Record{Partition: int32(i % 2), Timestamp: noon.Add(second * time.Second)}
		c.check(c.writer.ProduceSync(c.Context(), r).FirstErr())
	}
	csv := func(flags ...string) outcome { return c.onTopic("chart", append(flags, "-o", "csv")...) }
	csv("--bars", "2").expect(t, exitDone).expectRows(t, "1709640000000,1709640060000,3", "1709640060000,1709640120000,2")
	csv("--bars", "2", "-p", "1").expect(t, exitDone).expectRows(t, "1709640000000,1709640060000,1", "1709640060000,1709640120000,1")
	csv("--from", "2024-03-05T12:01:00Z", "--to", "2024-03-05T12:01:02Z").expect(t, exitDone).
		expectRows(t, "1709640060000,1709640061000,0", "1709640061000,1709640062000,1")
	for flags, want := range map[string]string{
		"--from 7": "are times", "--to -1h": "needs --from", "--bars 0": "from 1 to 1000", "--from 2999-01-01": "no time to chart",
	} {
		csv(strings.Fields(flags)...).expect(t, exitUsage, want)
	}
	c.command("chart", "none").expect(t, exitFailed, "does not exist")
}
