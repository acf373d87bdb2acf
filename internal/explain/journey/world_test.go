package journey

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a simulated cluster whose topics have one partition each.
type world struct {
	*testing.T
	sim     *sim.Cluster
	cluster *cluster.Cluster
	options Options
	// epoch is the time that the records' timestamps count from.
	epoch   time.Time
	writers map[string]*kgo.Client
}

func newWorld(t *testing.T, topics ...string) *world {
	t.Helper()
	s, err := sim.Start(sim.Options{ConsumerOffsets: true})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	for _, topic := range topics {
		check(t, s.CreateTopic(topic, 1, nil))
	}
	c, err := cluster.Open(config.Settings{Name: "west", Kafka: kafka.Config{Brokers: s.Brokers, ReadOnly: true, Timeout: time.Minute}})
	check(t, err)
	t.Cleanup(c.Close)
	// The long time allows for a slow machine between a record's timestamp and its commit.
	return &world{t, s, c, Options{Within: time.Hour}, time.Now().Add(-10 * time.Second), map[string]*kgo.Client{}}
}

func (w *world) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(w.sim.Brokers...), kgo.ProducerLinger(0))...)
	check(w, err)
	w.Cleanup(client.Close)
	return client
}

// message is a record to write. Its time is in milliseconds since the world's epoch.
type message struct {
	topic, key, value string
	at                int64
	headers           []string
	// stampedAt is its timestamp, if that is not the time at which it is written.
	stampedAt *int64
}

func (m message) with(headers ...string) message {
	m.headers = append(m.headers[:len(m.headers):len(m.headers)], headers...)
	return m
}

func (m message) in(topic string, at int64) message {
	m.topic, m.at = topic, at
	return m
}

func msg(topic, key, value string, at int64) message { return message{topic, key, value, at, nil, nil} }

func (w *world) stamp(at int64) int64 { return w.epoch.UnixMilli() + at }

// write has each topic written by a producer of its own.
func (w *world) write(messages ...message) {
	w.Helper()
	for _, m := range messages {
		w.writeAs(m.topic, m)
	}
}

func (w *world) writeAs(producer string, m message) {
	w.Helper()
	if w.writers[producer] == nil {
		w.writers[producer] = w.client()
	}
	check(w, w.writers[producer].ProduceSync(w.Context(), w.record(m)).FirstErr())
}

func (w *world) record(m message) *kgo.Record {
	if m.stampedAt != nil {
		m.at = *m.stampedAt
	}
	r := &kgo.Record{Topic: m.topic, Key: []byte(m.key), Value: []byte(m.value), Timestamp: time.UnixMilli(w.stamp(m.at))}
	for i := 0; i < len(m.headers); i += 2 {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: m.headers[i], Value: []byte(m.headers[i+1])})
	}
	return r
}

// commit sets a group's offset outside any transaction.
func (w *world) commit(group, topic string, offset int64, metadata ...string) {
	w.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, At: offset, LeaderEpoch: -1, Metadata: strings.Join(metadata, "")})
	check(w, kadm.NewClient(w.client()).CommitAllOffsets(w.Context(), group, offsets))
	check(w, w.sim.Sync(w.Context()))
}

func (w *world) purge(topic string, below int64) {
	w.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, At: below})
	deleted, err := kadm.NewClient(w.client()).DeleteRecords(w.Context(), offsets)
	check(w, err)
	check(w, deleted.Error())
}

// streamTime is the metadata with which Streams commits.
func (w *world) streamTime(at int64) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64([]byte{1}, uint64(w.stamp(at))))
}

// application is a transactional producer that sends each request itself, so that a test decides what a transaction holds.
type application struct {
	*world
	name      string
	rising    bool
	client    *kgo.Client
	producer  int64
	epoch     int16
	sequences map[string]int32
}

// application starts one. If rising, each transaction has an epoch of its own, so that none depends on the machine's speed.
func (w *world) application(name string, rising bool) *application {
	w.Helper()
	versions := kversion.Tip()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 12)
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 5)
	versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 4)
	a := &application{world: w, name: name, rising: rising, client: w.client(kgo.MaxVersions(versions))}
	a.nextEpoch()
	return a
}

func (a *application) nextEpoch() {
	a.Helper()
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &a.name, 600_000
	resp, err := req.RequestWith(a.Context(), a.client)
	check(a, err)
	check(a, kerr.ErrorForCode(resp.ErrorCode))
	a.producer, a.epoch, a.sequences = resp.ProducerID, resp.ProducerEpoch, map[string]int32{}
}

func (a *application) send(messages ...message) *application {
	a.Helper()
	for _, m := range messages {
		r := &record.Record{Key: []byte(m.key), Value: []byte(m.value), Timestamp: a.stamp(m.at)}
		for i := 0; i < len(m.headers); i += 2 {
			r.Headers = append(r.Headers, record.Header{Key: m.headers[i], Value: []byte(m.headers[i+1])})
		}
		builder := record.NewBuilder(nil)
		builder.Append(r)
		batch, err := builder.Finish(record.NoCompression)
		check(a, err)
		batch[22] |= 0x10 // transactional
		record.StampProducer(batch, a.producer, a.epoch, a.sequences[m.topic])
		a.sequences[m.topic]++
		req := kmsg.NewPtrProduceRequest()
		req.TransactionID = &a.name
		req.Topics = []kmsg.ProduceRequestTopic{{Topic: m.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch}}}}
		resp, err := req.RequestWith(a.Context(), a.client.Broker(int(a.sim.Kafka.LeaderFor(m.topic, 0))))
		check(a, err)
		check(a, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
	}
	return a
}

// consumed adds the commit of the application's group to the transaction.
func (a *application) consumed(topic string, offset int64, metadata ...string) *application {
	a.Helper()
	req := kmsg.NewPtrTxnOffsetCommitRequest()
	req.TransactionalID, req.Group, req.ProducerID, req.ProducerEpoch = a.name, a.name, a.producer, a.epoch
	partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	partition.Offset, partition.Metadata = offset, new(strings.Join(metadata, ""))
	req.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{partition}}}
	resp, err := req.RequestWith(a.Context(), a.client)
	check(a, err)
	check(a, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
	return a
}

func (a *application) end(commit bool) {
	a.Helper()
	req := kmsg.NewPtrEndTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch, req.Commit = a.name, a.producer, a.epoch, commit
	resp, err := req.RequestWith(a.Context(), a.client)
	check(a, err)
	check(a, kerr.ErrorForCode(resp.ErrorCode))
	if a.rising {
		a.nextEpoch()
	}
}

func (w *world) walk(topic string, offset int64) Journey {
	w.Helper()
	from := Origin{TopicPartition: kafka.TopicPartition{Topic: topic}, Offset: offset}
	j, err := NewWalker(w.cluster, w.options).Walk(w.Context(), from, nil)
	check(w, err)
	return j
}

// brief gives each step but the start as its depth, outcome, place, application and link, with a ? if it is only likely.
func brief(j Journey) (lines []string) {
	for _, s := range j.Steps[1:] {
		words := []string{string(s.Outcome)}
		if s.Record != nil {
			words = append(words, strings.TrimPrefix(fmt.Sprintf("%s:%s@%d", s.Cluster, s.Topic, s.Offset), ":"))
		}
		words = append(words, s.Via.Label())
		if s.Record != nil {
			words = append(words, string(s.Link))
		}
		line := strings.Repeat("  ", s.Depth-1) + strings.Join(keep(words, func(word string) bool { return word != "" }), " ")
		if s.Doubt() != "" {
			line += "?"
		}
		lines = append(lines, line)
	}
	return lines
}

// expect compares a whole journey, and wants that nothing was left unread.
func (w *world) expect(topic string, offset int64, want ...string) Journey {
	w.Helper()
	j := w.walk(topic, offset)
	if diff := cmp.Diff(want, brief(j)); diff != "" || j.Err != nil || !j.Finished {
		w.Errorf("the journey of %s@%d (-want +got):\n%s\nunread: %v\n%s", topic, offset, diff, j.Err, details(j))
	}
	return j
}

func details(j Journey) (text string) {
	for _, s := range j.Steps[1:] {
		text += s.Reason() + ": " + s.Detail + "\n"
	}
	return text
}

func (w *world) expectWords(j Journey, words string) {
	w.Helper()
	if all := j.Verdict().Text + "\n" + details(j); !strings.Contains(all, words) {
		w.Errorf("no %q in:\n%s", words, all)
	}
}
