// Package transactions joins what the coordinators and the partitions' leaders know of transactions: which are open,
// what they hold back, and which hang. It also lists a topic's producers, and plans aborts.
package transactions

import (
	"fmt"
	"math"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Transaction is one transaction, or a transactional id that has none open. A producer's hanging writes are a
// transaction of their own, beside the one that it may have open with its coordinator.
type Transaction struct {
	// ID is the transactional id, or empty if no coordinator names one.
	ID string
	// ProducerID and Epoch are -1 if the leader does not tell them.
	ProducerID int64
	Epoch      int32
	// State is the coordinator's word for the id, and Coordinator its broker. Without an ID they are "" and NoBroker.
	State       string
	Coordinator int32
	// Started is by the coordinator's clock or, if it does not know the transaction, the first record's timestamp.
	// It is zero if unknown.
	Started time.Time
	// Timeout is zero unless the coordinator knows the transaction.
	Timeout time.Duration
	// Holds are its partitions, sorted.
	Holds []Hold
	// Hanging says that no coordinator will ever end it. That is certain.
	Hanging bool
	// Doubt, if set, says why it is unknown whether a coordinator will end it.
	Doubt error
}

// Hold is a transaction's part in one partition.
type Hold struct {
	kafka.TopicPartition
	// From is the offset of its first record, or Unknown if it has written none or the leader does not tell.
	From int64
	// Stable and End are the partition's last stable offset and high watermark, or Unknown.
	Stable, End int64
	// Readers are filled in by [AddReaders].
	Readers []Reader

	producer kafka.Producer
}

// Held is how many offsets the transaction keeps from read_committed consumers, or Unknown.
// An older transaction may hold back the same ones.
func (h Hold) Held() int64 {
	switch {
	case h.Stable == cluster.Unknown || h.End == cluster.Unknown:
		return cluster.Unknown
	case h.From != cluster.Unknown:
		return max(h.End-max(h.From, h.Stable), 0)
	case h.Stable < h.End && h.producer.ID < 0:
		return cluster.Unknown
	}
	return 0
}

// Name is the transactional id, or else says what is known in its place.
func (t Transaction) Name() string {
	switch {
	case t.ID != "":
		return t.ID
	case t.ProducerID >= 0:
		return fmt.Sprint("producer ", t.ProducerID)
	}
	return "in " + t.Holds[0].String()
}

// Argument is what `transactions abort` takes for it, or "" if not even its producer is known.
func (t Transaction) Argument() string {
	if t.ID == "" && t.ProducerID >= 0 {
		return fmt.Sprint(t.ProducerID)
	}
	return t.ID
}

// Coordinated reports that its coordinator knows it to be open, and will end it.
func (t Transaction) Coordinated() bool {
	return !t.Hanging && t.Doubt == nil && kafka.Transaction{State: t.State}.Open()
}

// Open reports that it has not ended everywhere.
func (t Transaction) Open() bool { return t.Hanging || t.Doubt != nil || t.Coordinated() }

// Age is how long it has been open, or zero.
func (t Transaction) Age(now time.Time) time.Duration {
	if !t.Open() || t.Started.IsZero() {
		return 0
	}
	return max(now.Sub(t.Started), 0)
}

// noTimeout is the timeout of a transaction in a two-phase commit, which waits for an outside coordinator.
const noTimeout = math.MaxInt32 * time.Millisecond

// Deadline is when the coordinator aborts it, or zero if it will not. It looks for such transactions every ten seconds.
func (t Transaction) Deadline() time.Time {
	if !t.Coordinated() || t.State != kafka.TransactionOngoing || t.Started.IsZero() || t.Timeout == noTimeout {
		return time.Time{}
	}
	return t.Started.Add(t.Timeout)
}

// Held is the sum of its holds, or Unknown.
func (t Transaction) Held() (sum int64) {
	for _, h := range t.Holds {
		if h.Held() == cluster.Unknown {
			return cluster.Unknown
		}
		sum += h.Held()
	}
	return sum
}

// Partitions are those of its holds.
func (t Transaction) Partitions() []kafka.TopicPartition {
	partitions := make([]kafka.TopicPartition, len(t.Holds))
	for i, h := range t.Holds {
		partitions[i] = h.TopicPartition
	}
	return partitions
}

// Touches reports that it has a partition of the topic.
func (t Transaction) Touches(topic string) bool {
	return slices.ContainsFunc(t.Holds, func(h Hold) bool { return h.Topic == topic })
}

// Outlook says in a sentence how it will end.
func (t Transaction) Outlook(now time.Time) string {
	deadline := t.Deadline()
	switch {
	case t.Hanging && t.ID == "":
		return "It hangs: no coordinator knows its producer, so it never times out."
	case t.Hanging:
		return "It hangs: its coordinator does not know of these writes, so they never time out."
	case t.Doubt != nil:
		return fmt.Sprintf("Whether it hangs is unknown: %v.", t.Doubt)
	case !t.Open():
		return "It has no open transaction."
	case t.State == kafka.TransactionCommitting:
		return "It is committed, and ends once its partitions have taken their markers."
	case t.State != kafka.TransactionOngoing:
		return "It is aborted, and ends once its partitions have taken their markers."
	case deadline.IsZero():
		return "It has no timeout, and ends only when it is committed or aborted."
	case deadline.After(now):
		return fmt.Sprintf("Unless its producer ends it, it times out in %s and is aborted.", human.Duration(deadline.Sub(now)))
	}
	return fmt.Sprintf("It timed out %s ago, so its coordinator is due to abort it.", human.Duration(now.Sub(deadline)))
}
