package console

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
)

// The log keeps the newest records within both limits. Totals count them all.
const (
	maxEntries = 2000
	maxBytes   = 16 << 20
)

// Entry is one record and, as far as it is known, its result.
type Entry struct {
	producer.Record
	At time.Time
	// Result has a Choice once the record is routed, and a Status once it has ended.
	Result producer.Result
}

type log struct {
	mu      sync.Mutex
	entries []Entry // by tag, without gaps
	bytes   int
	lastTag uint64
	version uint64
	batches map[kafka.TopicPartition]producer.BatchResult
	refused int64
	lastErr error
}

func (l *log) add(record producer.Record) producer.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if record.Timestamp.IsZero() {
		record.Timestamp = now
	}
	l.lastTag++
	l.version++
	record.Tag = l.lastTag
	l.entries = append(l.entries, Entry{Record: record, At: now})
	l.bytes += len(record.Key) + len(record.Value)
	for len(l.entries) > maxEntries || l.bytes > maxBytes && len(l.entries) > 1 {
		l.bytes -= len(l.entries[0].Key) + len(l.entries[0].Value)
		l.entries[0] = Entry{}
		l.entries = l.entries[1:]
	}
	return record
}

// change edits an entry's result, if the entry is still there.
func (l *log) change(tag uint64, edit func(*producer.Result)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) > 0 && tag >= l.entries[0].Tag {
		edit(&l.entries[tag-l.entries[0].Tag].Result)
		l.version++
	}
}

// accept counts a refusal even if a burst has pushed its entry out while it waited.
func (l *log) accept(tag uint64, topic string, choice partitioner.Choice, refusal error) {
	if refusal == nil {
		l.change(tag, func(result *producer.Result) {
			if result.Status == 0 { // it may have ended already
				result.Choice = choice
			}
		})
		return
	}
	l.settle(producer.Result{Tag: tag, Status: producer.StatusFailed, Offset: producer.NoOffset, Err: refusal})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused, l.lastErr = l.refused+1, fmt.Errorf("%s: %w", topic, refusal)
	l.version++
}

func (l *log) settle(ended producer.Result) {
	l.change(ended.Tag, func(result *producer.Result) { *result = ended })
}

func (l *log) noteBatch(result producer.BatchResult) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.batches == nil {
		l.batches = map[kafka.TopicPartition]producer.BatchResult{}
	}
	l.batches[kafka.TopicPartition{Topic: result.Topic, Partition: result.Partition}] = result
	if result.Err != nil {
		l.lastErr = fmt.Errorf("%s-%d: %w", result.Topic, result.Partition, result.Err)
	}
	l.version++
}

// LastError is the reason for the latest failure of a record or a batch. It is kept after the log has dropped the entry.
func (c *Console) LastError() error {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	return c.log.lastErr
}

// History is the log at one moment.
type History struct {
	// Entries are the newest first.
	Entries []Entry
	// LastBatch is how each partition's latest batch ended.
	LastBatch map[kafka.TopicPartition]producer.BatchResult
	// Refused counts the records that the producer never accepted.
	Refused int64
	version uint64
}

// History returns a topic's part of the log; last itself if nothing has changed since.
func (c *Console) History(topic string, last History) History {
	l := &c.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.version == last.version {
		return last
	}
	history := History{LastBatch: maps.Clone(l.batches), Refused: l.refused, version: l.version}
	for i := len(l.entries) - 1; i >= 0; i-- {
		if l.entries[i].Topic == topic {
			history.Entries = append(history.Entries, l.entries[i])
		}
	}
	return history
}
