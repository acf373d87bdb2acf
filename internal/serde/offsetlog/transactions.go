package offsetlog

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// TransactionsTopic holds the state of each transactional id.
const TransactionsTopic = "__transaction_state"

// TransactionKeyJSON decodes a key of TransactionsTopic.
func TransactionKeyJSON(key []byte) ([]byte, error) {
	k := kmsg.NewTxnMetadataKey()
	err := k.ReadFrom(key)
	switch {
	case k.Version != 0:
		return nil, fmt.Errorf("transaction record with the unknown key version %d", k.Version)
	case err != nil:
		return nil, errors.New("the key of this transaction record is cut short")
	}
	return marshal(struct {
		ID string `json:"transactional_id"`
	}{k.TransactionalID}), nil
}

type transaction struct {
	State              string                  `json:"state"`
	ProducerID         int64                   `json:"producer_id"`
	Epoch              int16                   `json:"epoch"`
	Timeout            int32                   `json:"timeout_ms"`
	Topics             []transactionPartitions `json:"topics"`
	Started            *int64                  `json:"started"`
	Updated            int64                   `json:"updated"`
	PreviousProducerID *int64                  `json:"previous_producer_id,omitempty"`
	NextProducerID     *int64                  `json:"next_producer_id,omitempty"`
	TransactionVersion int16                   `json:"transaction_version,omitempty"`
}

type transactionPartitions struct {
	Topic      string  `json:"topic"`
	Partitions []int32 `json:"partitions"`
}

// TransactionValueJSON decodes a value of TransactionsTopic.
func TransactionValueJSON(value []byte) ([]byte, error) {
	v := kmsg.NewTxnMetadataValue()
	err := v.ReadFrom(value)
	switch {
	case v.Version < 0 || v.Version > 1:
		return nil, fmt.Errorf("transaction record with the unknown value version %d", v.Version)
	case err != nil:
		return nil, errors.New("the value of this transaction record is cut short")
	}
	out := transaction{
		State: v.State.String(), ProducerID: v.ProducerID, Epoch: v.ProducerEpoch, Timeout: v.TimeoutMillis,
		Topics: []transactionPartitions{}, Started: unlessNegative(v.StartTimestamp), Updated: v.LastUpdateTimestamp,
		PreviousProducerID: unlessNegative(v.PreviousProducerID), NextProducerID: unlessNegative(v.NextProducerID),
		TransactionVersion: v.ClientTransactionVersion,
	}
	for _, t := range v.Topics {
		out.Topics = append(out.Topics, transactionPartitions{t.Topic, t.Partitions})
	}
	return marshal(out), nil
}

func unlessNegative(n int64) *int64 {
	if n < 0 {
		return nil
	}
	return &n
}
