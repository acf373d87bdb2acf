package topicrules

import (
	"errors"
	"strings"
	"testing"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

func rulesOf(text string) Rules {
	var settings []kafka.Setting
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		settings = append(settings, kafka.Setting{Name: name, Value: value})
	}
	return fromSettings(settings)
}

func TestAnOldTimestampMattersOnlyWhereAgeDeletes(t *testing.T) {
	now := time.Now()
	old := now.AddDate(0, 0, -8).UnixMilli()
	for settings, refused := range map[string]bool{
		"retention.ms=1000": true, "retention.ms=1000 cleanup.policy=compact,delete": true,
		"retention.ms=-1": false, "retention.ms=9223372036854775807": false, "retention.ms=1000 cleanup.policy=compact": false,
		"retention.ms=1000 message.timestamp.type=LogAppendTime": false,
	} {
		if err := rulesOf(settings).CheckTimestamp(old, now); (err != nil) != refused {
			t.Errorf("%s: %v", settings, err)
		}
	}
	unread := rulesOf("")
	unread.Err = errors.New("denied")
	if err := unread.CheckTimestamp(old, now); err == nil || !strings.Contains(err.Error(), "could not be read (denied)") {
		t.Errorf("with unread settings: %v", err)
	}
	if err := unread.CheckTimestamp(now.AddDate(0, 0, -6).UnixMilli(), now); err != nil {
		t.Error(err)
	}
}

func TestBatchesGrowOnlyWhereOneTooLargeLosesNothing(t *testing.T) {
	for _, c := range []struct {
		settings   string
		acks       producer.Acks
		codec      record.Codec
		first, max int
	}{
		{"max.message.bytes=50000 segment.bytes=40000", producer.AcksNone, record.NoCompression, 16384, 40000},
		{"max.message.bytes=1000", producer.AcksAll, record.Zstd, 1000, 1000},
		{"max.message.bytes=50000", producer.AcksNone, record.Zstd, 16384, 0},
		{"", producer.AcksAll, record.NoCompression, 16384, 1000012},
		{"", producer.AcksLeader, record.NoCompression, 16384, 0},
	} {
		config := producer.DefaultConfig()
		config.Acks, config.Compression = c.acks, c.codec
		if got := rulesOf(c.settings).WithGrowingBatches(config); got.BatchSize != c.first || got.MaxBatchSize != c.max {
			t.Errorf("%+v: from %d to %d", c, got.BatchSize, got.MaxBatchSize)
		}
	}
}
