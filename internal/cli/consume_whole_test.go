package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
)

const tenOClock = 1_780_048_800_000

// stamp writes {"id":i} to a partition, so many minutes after ten o'clock.
func (c consumed) stamp(partition int32, firstID int, minutes ...int64) {
	for i, minute := range minutes {
		c.write(&kgo.Record{
			Partition: partition, Value: fmt.Appendf(nil, `{"id":%d}`, firstID+i), Timestamp: time.UnixMilli(tenOClock + minute*60_000),
		})
	}
}

func minute(n int64) string { return fmt.Sprint("@", tenOClock+n*60_000) }

func TestATimeRangeIsOfTheRecordsOwnTimestamps(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.stamp(0, 0, 0, 1, 60, 2, 3, 61, 4)
	c.expectIDs("1 3 4", "--from", minute(1), "--to", minute(4))
	c.expectIDs("3 4 6", "--from", minute(2), "--to", minute(10))
	c.expectIDs("2 5", "--from", minute(30))
	c.expectIDs("0 1 3", "--to", minute(3))
	c.expectIDs("4 6", "--to", minute(10), "--last", "2")
	c.expectIDs("6", "--to", minute(10), "--grep", "6")
	c.expectIDs("1", "--from", minute(1), "--to", minute(4), "--assume-ordered")
}

func TestSettingsThatAreNewerThanTheRecordsHideNone(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.stamp(0, 0, 0, 30, 1)
	for _, settings := range [][]kadm.AlterConfig{
		{{Name: "message.timestamp.before.max.ms", Value: new("60000")}, {Name: "message.timestamp.after.max.ms", Value: new("60000")}},
		{{Name: "message.timestamp.type", Value: new("LogAppendTime")}},
	} {
		_, err := kadm.NewClient(c.writer).AlterTopicConfigs(t.Context(), settings, "t")
		c.check(err)
		c.expectIDs("0 2", "--to", minute(2))
	}
}

func TestAReplayedRecordHidesNoNewerOnes(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.stamp(1, 0, 0, 1, 2, 3, 4)
	c.stamp(0, 10, 60, 61, 62, 63, 64, -1440)
	c.expectIDs("4 13 14", "--last", "3")
	c.expectIDs("4", "--last", "1")
	c.expectIDs("3 4 10 11 12 13 14", "--last", "7")
}

func TestRecordsBehindAnOpenTransactionAreNotCalledAbsent(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.stamp(0, 0, 0)
	open := c.client(kgo.TransactionalID("open"))
	c.check(open.BeginTransaction())
	c.check(open.ProduceSync(t.Context(), &kgo.Record{Value: []byte(`{"id":1}`)}).FirstErr())
	c.write(&kgo.Record{Key: []byte("behind"), Value: []byte(`{"id":2}`)})

	c.consume("--key", "behind", "--to", "now").
		expect(t, exitPartial, "offsets 1 to 2 of t-0 were not read: an open transaction", "--isolation uncommitted")
	c.expectIDs("0", "--to", "1")
	c.expectIDs("0", "--max", "1")

	// A transaction that ends while the first records are read is waited for.
	ended := make(chan error, 1)
	c.Kafka.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.Kafka.DropControl()
		c.Kafka.SleepControl(func() { ended <- txn.End(t.Context(), open, kgo.TryCommit) })
		return nil, nil, false
	})
	c.expectIDs("0 1 2")
	c.check(<-ended)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestOutputThatCannotBeWrittenFails(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.count(10, 2)
	for _, format := range []string{"--raw", "-ojson", "-ocsv", "-otable"} {
		for _, amount := range []string{"--max=5", "--last=5", "--from=0"} {
			if code := Run(t.Context(), c.args(format, amount), Streams{Out: fullDisk{}, Err: io.Discard}); code != exitFailed {
				t.Errorf("%s %s: exit %d", format, amount, code)
			}
		}
	}
}

func TestOnlyATerminalGetsCutCells(t *testing.T) {
	c := newConsumed(t, "t", 1)
	long := func(end string) []byte { return []byte(strings.Repeat("é", 520) + end) }
	c.write(&kgo.Record{Key: long("key-end"), Value: long("value-end"), Headers: []kgo.RecordHeader{{Key: "h", Value: long("header-end")}}})
	o := c.consume().expect(t, exitDone)
	for _, end := range []string{"key-end", "value-end", "header-end"} {
		if !strings.Contains(o.stdout, end) {
			t.Errorf("%s was cut: %s", end, o.stdout)
		}
	}
}

func TestADateTypedAsANumberIsNoOffset(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.count(2, 1)
	c.consume("--from", "20231114").expect(t, exitUsage, "did you mean the time")
}

func TestALookupByTimeOutlastsAFailingStore(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.stamp(0, 0, 0, 1, 2)
	c.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.UnknownServerError, Count: 6})
	c.expectIDs("1 2", "--from", minute(1)).expect(t, exitDone, "waiting: topic t: ")
}

func TestALookupByTimeThatTimesOutAtOnceIsRepeated(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.stamp(0, 0, 0, 1, 2)
	var refused atomic.Bool
	c.Kafka.ControlKey(kmsg.ListOffsets.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if req.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp < 0 {
			return nil, nil, false
		}
		refused.Store(true)
		reply := req.ResponseKind().(*kmsg.ListOffsetsResponse)
		reply.Topics = []kmsg.ListOffsetsResponseTopic{
			{Topic: "t", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{ErrorCode: kerr.RequestTimedOut.Code}}},
		}
		return reply, nil, true
	})
	c.expectIDs("1 2", "--from", minute(1)).expect(t, exitDone)
	if !refused.Load() {
		t.Error("no time was looked up")
	}
}

func TestEachPartitionIsNamedWhenNoneCanBeRead(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.check(errors.Join(c.SetLeader("t", 0, sim.NoLeader), c.SetLeader("t", 1, sim.NoLeader)))
	c.consume().expect(t, exitPartial, "t-0 was not read", "t-1 was not read")
}
