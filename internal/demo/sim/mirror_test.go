package sim_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
)

// onDisk gives the first offset of each batch in a broker's replica, by segment.
func (r *rig) onDisk(broker int, partition string) string {
	r.t.Helper()
	files, err := filepath.Glob(filepath.Join(r.LogDirs[broker-1], partition, "*.log"))
	check(r.t, err)
	var segments [][]int64
	for _, file := range files {
		var offsets []int64
		data, _ := os.ReadFile(file) // it may be going away
		for batch := new(kmsg.RecordBatch); batch.ReadFrom(data) == nil; data = data[12+batch.Length:] {
			offsets = append(offsets, batch.FirstOffset)
		}
		segments = append(segments, offsets)
	}
	return fmt.Sprint(segments)
}

func (r *rig) wantOnDisk(broker int, partition, want string) {
	r.t.Helper()
	check(r.t, r.Sync(r.ctx))
	if got := r.onDisk(broker, partition); got != want {
		r.t.Errorf("broker %d holds %s of %s, want %s", broker, got, partition, want)
	}
}

func (r *rig) file(broker int, name string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.LogDirs[broker-1], name))
	check(r.t, err)
	return string(data)
}

// send writes a batch of 70 bytes for each one-letter key.
func (r *rig) send(cl *kgo.Client, topic, keys string) {
	r.t.Helper()
	for _, key := range keys {
		check(r.t, cl.ProduceSync(r.ctx, &kgo.Record{Topic: topic, Key: []byte{byte(key)}, Value: []byte("v")}).FirstErr())
	}
}

func TestLogDirsFollowATopic(t *testing.T) {
	r := start(t, sim.Options{LogDirs: true})
	check(t, r.CreateTopic("t", 1, map[string]string{"segment.bytes": "150"}))
	r.wantOnDisk(1, "t-0", "[[]]")
	r.send(r.kafka, "t", "abc")
	r.await("the records, without a Sync", func() bool { return r.onDisk(3, "t-0") == "[[0 1] [2]]" })

	check(t, r.SetISR("t", 0, 1, 2))
	r.send(r.kafka, "t", "de")
	r.wantOnDisk(2, "t-0", "[[0 1] [2 3] [4]]")
	r.wantOnDisk(3, "t-0", "[[0 1] [2]]")

	check(t, r.Kafka.DeleteRecords("t", 0, 3))
	check(t, r.SetISR("t", 0, 1, 2, 3))
	r.wantOnDisk(1, "t-0", "[[2 3] [4]]")
	r.wantOnDisk(3, "t-0", "[[3 4]]")
	for name, want := range map[string]string{
		"replication-offset-checkpoint": "0\n1\nt 0 5\n",
		"log-start-offset-checkpoint":   "0\n1\nt 0 3\n",
		"t-0/leader-epoch-checkpoint":   "0\n1\n1 0\n",
		"meta.properties":               "#\nbroker.id=2\nversion=0\ncluster.id=" + sim.ClusterID + "\n",
	} {
		if got := r.file(2, name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	r.wantZnode("/brokers/topics/t", strings.TrimPrefix(r.file(1, "t-0/partition.metadata"), "version: 0\ntopic_id: "))

	_, err := r.admin.DeleteTopic(r.ctx, "t")
	check(t, err)
	r.wantOnDisk(1, "t-0", "[]")
}

func TestLogDirsFollowCompaction(t *testing.T) {
	r := start(t, sim.Options{LogDirs: true})
	check(t, r.CreateTopic("t", 1, map[string]string{"cleanup.policy": "compact"}))
	r.send(r.kafka, "t", "abbc")
	r.wantOnDisk(1, "t-0", "[[0 1 2 3]]")
	r.Kafka.Compact()
	r.wantOnDisk(1, "t-0", "[[0 2 3]]")
}

func TestAbortsAreIndexed(t *testing.T) {
	r := start(t, sim.Options{LogDirs: true})
	check(t, r.CreateTopic("t", 1, nil))
	cl := r.client(kgo.TransactionalID("x"))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		check(t, cl.BeginTransaction())
		r.send(cl, "t", "ab")
		check(t, txn.End(r.ctx, cl, end))
	}
	r.wantOnDisk(1, "t-0", "[[0 1 2 3 4 5]]")
	producerID, _, err := cl.ProducerID(r.ctx)
	check(t, err)
	want, err := binary.Append([]byte{0, 0}, binary.BigEndian, []int64{producerID, 3, 5, 6})
	check(t, err)
	if got := []byte(r.file(1, "t-0/00000000000000000000.txnindex")); !slices.Equal(got, want) {
		t.Errorf("got % x, want % x", got, want)
	}
}

func TestEmptyTopicsReachTheDiskWithTheirFirstRecord(t *testing.T) {
	r := start(t, sim.Options{LogDirs: true, EmptyTopics: 1})
	r.wantOnDisk(1, "topic-00000-0", "[]")
	r.send(r.kafka, "topic-00000", "a")
	r.wantOnDisk(1, "topic-00000-0", "[[0]]")
}
