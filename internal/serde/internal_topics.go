package serde

import (
	"fmt"

	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka/record"
)

// isInternalTopic names the topics that brokers write. Their records start with a version, which looks like a schema id.
func isInternalTopic(topic string) bool {
	switch topic {
	case offsetlog.Topic, offsetlog.TransactionsTopic, "__share_group_state", "__cluster_metadata", "__remote_log_metadata":
		return true
	}
	return false
}

// decodeInternalTopic reads a key or a value that is not null. In __consumer_offsets, the key says what the value is.
func decodeInternalTopic(topic string, of role, r *record.Record) (out Decoded) {
	data := of.data(r)
	switch {
	case topic == offsetlog.Topic && of == keyRole:
		text, err := offsetlog.KeyJSON(data)
		out = converted("offsets", data, text, err)
	case topic == offsetlog.Topic:
		decoded, err := offsetlog.Decode(r.Key, data)
		out = converted("offsets", data, decoded.ValueJSON(), err)
	case topic == offsetlog.TransactionsTopic && of == keyRole:
		text, err := offsetlog.TransactionKeyJSON(data)
		out = converted("transaction", data, text, err)
	case topic == offsetlog.TransactionsTopic:
		text, err := offsetlog.TransactionValueJSON(data)
		out = converted("transaction", data, text, err)
	default:
		out = failed(data, fmt.Errorf("the records of %s are in a format of Kafka's own, which kwhere does not read", topic))
	}
	out.Guessed, out.Note = true, ""
	return out
}
