package kit

import "kwhere/kafka"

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
