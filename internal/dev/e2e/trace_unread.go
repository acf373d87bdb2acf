package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// tells checks the exit code, and that each phrase is in the output, wherever its lines break.
func (o outcome) tells(exit int, phrases ...string) error {
	told := strings.Join(strings.Fields(o.stdout+" "+o.stderr), " ")
	for _, phrase := range phrases {
		if !strings.Contains(told, phrase) {
			return fmt.Errorf("want %q in %v", phrase, o)
		}
	}
	if o.exit != exit {
		return fmt.Errorf("want exit %d of %v", exit, o)
	}
	return nil
}

func (s bothModes) TraceNamesTheTransactionThatHoldsARecordBack(t *testing.T) {
	s.needKafka(t, "3.0", "listing transactions")
	topic := s.createTopic(t, topicSpec{})
	s.produce(t, topic, kgo.KeyStringRecord("first", "v"))
	open := s.client(t, kgo.DefaultProduceTopic(topic), kgo.TransactionalID(topic+"-tx"), kgo.TransactionTimeout(5*maxWait))
	must(t, open.BeginTransaction())
	inside := kgo.KeyStringRecord("inside", "v")
	must(t, open.ProduceSync(stepContext(t), inside).FirstErr())
	s.produce(t, topic, kgo.KeyStringRecord("behind", "v"))
	commit := kadm.Offsets{}
	commit.AddOffset(topic, 0, 1, -1)
	eventually(t, func() error { return s.admin(t).CommitAllOffsets(t.Context(), topic+"-g", commit) })

	name := fmt.Sprintf("open transaction %s-tx of producer %d from offset 1", topic, inside.ProducerID)
	must(t, s.runTrace(t, topic, "--key", "behind").tells(0, name, "not yet: behind an open transaction"))
	must(t, s.runTrace(t, topic, "--key", "behind", "-o", "json").tells(0, fmt.Sprintf(`"held_by":{"transactional_id":"%s-tx"`, topic)))
	must(t, s.runTrace(t, topic, "--key", "first", "-o", "json").tells(0, `"held_by":null`))
}

func (s bothModes) TraceAndAuditOfASlowRemoteStore(t *testing.T) {
	topic := s.createTopic(t, topicSpec{tiered: true, assignment: [][]int32{{1}}})
	var records []*kgo.Record
	for i := range 50 {
		records = append(records, kgo.KeyStringRecord(fmt.Sprint("old-", i), "v"))
	}
	s.produce(t, topic, records...)
	s.moveToStore(t, topic)
	dir := s.LogDirs[0]
	must(t, s.runTrace(t, topic, "--key", "old-7", "--log-dir", dir).tells(0, "at offset 7", "disk in remote storage"))
	s.produce(t, topic, kgo.KeyStringRecord("new", "v"))
	must(t, s.runTrace(t, topic, "--key", "absent").tells(1, "the search covered all of it, 51 offsets"))
	must(t, runKwhere(t, "log", "dump", filepath.Join(dir, topic+"-0"), "--key", "old-7").tells(3, "offsets 0 to 49", "in remote storage"))

	store := s.storeOf(t, topic)
	store.slow(t, tooSlow)
	defer store.repair(t)
	impatient := func(args ...string) outcome { return s.kwhere(t, append(args, "--timeout", "2s")...) }
	const setting = "remote.fetch.max.wait.ms"
	must(t, s.runTrace(t, topic, "--key", "new").tells(0, "The newest record with key new"))
	must(t, impatient("trace", topic, "--partition", "0", "--offset", "7").tells(3, "could not be read", "in remote storage", setting))
	must(t, impatient("trace", topic, "--key", "old-7").tells(3, "It may be in the rest", "offsets 0 to 49", setting))
	must(t, impatient("audit", topic, "--all", "-o", "json").tells(3, `"sampled":1,"whole":false`, "offsets 0 to 49", setting))
}

func (s faults) TraceFindsWhatAFrozenHighWatermarkHides(t *testing.T) {
	s.needKafka(t, "3.7", "a high watermark that waits for min ISR")
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 3}}, configs: map[string]string{"min.insync.replicas": "2"}})
	s.produce(t, topic, kgo.KeyStringRecord("seen", "v"), kgo.KeyStringRecord("twice", "old"))
	must(t, s.Stop(stepContext(t), 3))
	eventually(t, func() error { return s.kwhere(t, "trace", topic, "--key", "seen").tells(0, "out of sync: 3") })
	leaderOnly := s.client(t, kgo.DefaultProduceTopic(topic), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	must(t, leaderOnly.ProduceSync(stepContext(t), kgo.KeyStringRecord("hidden", "v"), kgo.KeyStringRecord("twice", "new")).FirstErr())

	const why = "under min ISR (1 in sync, 2 needed)"
	trace := func(args ...string) outcome { return s.kwhere(t, append([]string{"trace", topic}, args...)...) }
	must(t, trace("--key", "hidden").tells(3, "offsets 2 to 3", why, "--log-dir"))
	must(t, trace("--key", "twice").tells(3, "In what could be read", "at offset 1", why))
	must(t, trace("--partition", "0", "--offset", "2").tells(3, why))
	must(t, s.kwhere(t, "audit", topic).tells(3, why))
	must(t, trace("--key", "hidden", "--log-dir", s.LogDirs[2]).tells(3, why)) // the stopped follower lacks it

	for _, dir := range []string{s.LogDirs[0], filepath.Join(s.LogDirs[0], topic+"-0")} {
		must(t, trace("--key", "hidden", "--log-dir", dir).
			tells(0, "at offset 2", "no consumer gets it", "under min ISR", "leader 1 · 0000"))
		must(t, trace("--key", "twice", "--log-dir", dir, "-o", "json").
			tells(0, `"offset":3`, `"above_high_watermark":true`, `"newest":true`))
		must(t, trace("--key", "absent", "--log-dir", dir).tells(1, "the search covered all of it, 4 offsets"))
	}
	must(t, s.kwhere(t, "topics", "purge", topic, "--dry-run").tells(0, "offsets 2 to 3", why))
	must(t, s.kwhere(t, "topics", "delete", topic, "--dry-run").tells(0, "offsets held 4"))
}

func (s bothModes) DiskKnowsOfAPurgeAndOfTimestampZero(t *testing.T) {
	configs := map[string]string{"retention.ms": "-1", "segment.ms": "1000"}
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, configs: configs})
	dir := filepath.Join(s.LogDirs[0], topic+"-0")
	s.produce(t, topic, &kgo.Record{Timestamp: time.UnixMilli(0)})
	s.produce(t, topic, &kgo.Record{Timestamp: time.UnixMilli(5000)}) // later than segment.ms, so the first segment rolls
	s.produce(t, topic, &kgo.Record{Timestamp: time.UnixMilli(5001)})
	must(t, runKwhere(t, "log", "verify", dir).tells(0, "no damage in 2 segments"))

	s.kwhere(t, "topics", "purge", topic, "--before", "2", "--yes").ok(t)
	type line struct {
		Offset  int64
		Deleted bool
	}
	eventually(t, func() error {
		got := jsonLines[line](t, runKwhere(t, "log", "dump", dir, "--from", "1", "-o", "json").ok(t))
		if len(got) != 2 || got[0] != (line{1, true}) || got[1] != (line{2, false}) {
			return fmt.Errorf("dumped %v", got)
		}
		return nil
	})
}
