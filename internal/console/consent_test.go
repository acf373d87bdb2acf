package console

import (
	"slices"
	"testing"
	"time"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
)

func TestConsentHoldsForSmallSendsToOneTopic(t *testing.T) {
	var c Consent
	c.Give("a")
	for _, send := range []struct {
		topic      string
		records    int
		doubts     []string
		demo, want bool
	}{
		{topic: "a", records: largeBurst - 1},
		{topic: "a", records: largeBurst, want: true},
		{topic: "a", records: 1, doubts: []string{"x"}, want: true},
		{topic: "b", records: 1, want: true},
		{topic: "b", records: largeBurst, demo: true},
		{topic: "b", records: 1, doubts: []string{"x"}, demo: true, want: true},
	} {
		if got := c.Needed(send.topic, send.records, send.doubts, send.demo); got != send.want {
			t.Errorf("%+v: got %v", send, got)
		}
	}
}

func TestSendsKeepTheirOrderWhileTheTargetIsRead(t *testing.T) {
	var q CheckQueue
	var doubts []int
	add := func(r producer.Record) bool {
		return q.Add(r, partitioner.Murmur2, func(found []string) { doubts = append(doubts, len(found)) })
	}
	plain, inSeconds := producer.Record{Value: []byte("v")}, producer.Record{Value: []byte("v"), Timestamp: time.UnixMilli(1.7e9)}
	reads := []bool{add(plain), add(inSeconds), add(plain)}
	if !slices.Equal(reads, []bool{false, true, false}) || len(doubts) != 1 {
		t.Fatalf("reads %v, sends %v", reads, doubts)
	}
	q.SetTarget(Target{})
	if !slices.Equal(doubts, []int{0, 1, 0}) {
		t.Errorf("the sends had %v doubts", doubts)
	}
}
