package kit

import (
	"kwhere/kafka"
	"kwhere/ui"
)

// Transaction is an open transaction, named by its transactional id, by its producer or, if neither is known, as the
// oldest one in a partition.
type Transaction struct {
	ID string
	// ProducerID counts only if HasProducer.
	ProducerID  int64
	HasProducer bool
	// In is a partition that it has written to, if one is known.
	In kafka.TopicPartition
}

// TransactionKey opens transactions, on a topic and wherever a screen names one.
const TransactionKey = "T"

// TransactionOf names a producer's transaction or, if producerID is negative, the oldest one in the partition.
func TransactionOf(producerID int64, in kafka.TopicPartition) Transaction {
	return Transaction{ProducerID: producerID, HasProducer: producerID >= 0, In: in}
}

// ToTransaction is the key that opens a transaction which the screen names.
func (s *Session) ToTransaction(about Transaction) ui.Action {
	action := Do(TransactionKey, "transaction", "show the open transaction, and when it ends", func() { s.Show(about) })
	action.Unavailable = needsCluster(s)
	return action
}
