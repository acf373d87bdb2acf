// Package consumerproto decodes the subscriptions and assignments that the members of a classic consumer group
// exchange through their coordinator. DescribeGroups and __consumer_offsets hold the same bytes.
//
// Only the fields with which every version starts are read: clients write these bytes, and some get the later
// fields wrong.
package consumerproto

import "github.com/twmb/franz-go/pkg/kbin"

// Subscription returns the subscribed topics, or nil if data is malformed.
//
//	version i16 | topics [string] | ...
func Subscription(data []byte) []string {
	r := kbin.Reader{Src: data}
	r.Int16()
	topics := []string{}
	for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
		topics = append(topics, r.String())
	}
	if !r.Ok() {
		return nil
	}
	return topics
}

// Topic is one topic of an assignment.
type Topic struct {
	Name       string
	Partitions []int32
}

// Assignment returns the assigned partitions in their stored order, and false if data is malformed.
// Empty data is an empty assignment: the group's leader left the member out.
//
//	version i16 | [topic string, partitions [i32]] | ...
func Assignment(data []byte) (topics []Topic, ok bool) {
	if len(data) == 0 {
		return nil, true
	}
	r := kbin.Reader{Src: data}
	r.Int16()
	for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
		topic := Topic{Name: r.String()}
		for left := r.ArrayLen(); left > 0 && r.Ok(); left-- {
			topic.Partitions = append(topic.Partitions, r.Int32())
		}
		topics = append(topics, topic)
	}
	if !r.Ok() {
		return nil, false
	}
	return topics, true
}
