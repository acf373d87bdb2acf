package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

// threeTopics has {"id":i} at second i: in the topics a, pay.eu and pay.us by turns, and written in no order of time.
func threeTopics(t *testing.T) consumed {
	c := newConsumed(t, "a", 2)
	c.check(c.CreateTopic("pay.eu", 1, nil))
	c.check(c.CreateTopic("pay.us", 1, nil))
	var records []*kgo.Record
	for _, i := range []int{8, 3, 7, 0, 5, 1, 6, 2, 4} {
		records = append(records, &kgo.Record{Topic: []string{"a", "pay.eu", "pay.us"}[i%3], Key: fmt.Append(nil, "k", i%2),
			Value: fmt.Appendf(nil, `{"id":%d}`, i), Timestamp: time.Unix(1_700_000_000+int64(i), 0)})
		if i == 6 {
			records[len(records)-1].Partition = 1
		}
	}
	c.write(records...)
	return c
}

func TestConsumeSeveralTopics(t *testing.T) {
	c := threeTopics(t)
	c.expectIDs("0 1 2 3 4 5 6 7 8", "pay.*", "a", "--sort", "time").expect(t, exitDone, "reading 3 topics: a, pay.eu, pay.us")
	c.expectIDs("0 1 3", "pay.e?", "--sort", "time", "--max", "3")
	c.expectIDs("6 7 8", "*", "--sort", "time", "--last", "3")
	c.expectIDs("3 5", "*", "--sort", "time", "--key", "k1", "--from", "@1700000002000", "--to", "@1700000007000")
	c.expectIDs("6", "*", "-p", "1").expect(t, exitDone, "--partition leaves nothing to read of pay.eu, pay.us")
	c.expectIDs("", "*", "--where", ".value.ID == 1").
		expect(t, exitDone, "has .value.ID", "no match in 9 offsets of 4 partitions in 3 topics")
	if o := c.consume("pay.us", "--grep", `"id":8`).expect(t, exitDone); !strings.HasPrefix(o.stdout, "TOPIC ") ||
		!strings.Contains(o.stdout, "\npay.us ") {
		t.Errorf("the table does not name the topic:\n%s", o.stdout)
	}

	c.consume("pay.uk").expect(t, exitFailed, "topic pay.uk does not exist", "did you mean")
	c.consume("pay?").expect(t, exitFailed, `no topic matches "pay?"`)
	c.consume("[a]*").expect(t, exitFailed, "no topic matches")
	c.consume("*", "-p", "2").expect(t, exitFailed, "no partition 2")
	c.consume("--sort", "offset").expect(t, exitUsage, "the only order is time")
	c.consume("--sort", "time", "--follow").expect(t, exitUsage, "--follow has no end")
}

func TestConsumeNeverLeavesATopicOutInSilence(t *testing.T) {
	c := threeTopics(t)
	deny := func(key kmsg.Key, topic string) {
		c.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Topic: topic, Err: kerr.TopicAuthorizationFailed, Count: -1})
	}
	deny(kmsg.Fetch, "a")
	deny(kmsg.Metadata, "pay.eu")
	for _, flags := range [][]string{{"--sort", "time"}, {"--last", "5"}, {"--max", "3"}} {
		o := c.consume(append(flags, "pay.eu", "pay.us", "--raw")...)
		if flags[0] != "--max" { // which may end before the denial comes
			o.expect(t, exitPartial, "topic a was not read: denied")
		}
		o.expect(t, exitPartial, "topic pay.eu was not read: denied")
		if strings.Count(o.stdout, "\n") != 3 || strings.Count(o.stderr, "topic a was") > 1 {
			t.Errorf("%v: %+v", flags, o)
		}
	}
	c.check(c.SetLeader("pay.us", 0, sim.NoLeader))
	c.consume("pay.us", "--grep", "x").expect(t, exitPartial, "pay.us-0 was not read", "one may be in the parts named above")
}

func TestConsumeReadsLogDirectoriesWithoutACluster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"one-0", "two-0", "gap-1"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS("../../logreader/testdata/logs/plain-0")); err != nil {
			t.Fatal(err)
		}
	}
	want := run(t, "", "log", "dump", filepath.Join(dir, "one-0"), "-o", "json").expect(t, exitDone).stdout
	got := run(t, "", "--log-dir", dir, "consume", "one", "t*", "--sort", "time", "-o", "json").
		expect(t, exitDone, "reading the files of 2 partitions").stdout
	if n := strings.Count(want, "\n"); n == 0 || strings.Count(got, `"topic":"one"`) != n || strings.Count(got, `"topic":"two"`) != n {
		t.Errorf("log dump has %d records, and consume %d of two such logs", n, strings.Count(got, "\n"))
	}
	run(t, "", "--log-dir", dir, "consume", "*", "--raw").expect(t, exitPartial, "gap-0 was not read: the log directories have no copy")
	run(t, "", "--log-dir", dir, "consume", "three").expect(t, exitFailed, `no topic in the log directories matches "three"`)
}
