// Package topicrules finds out what a topic would do with a record, so that a write that the broker would acknowledge
// and that would still miss its aim can be stopped first. The produce command and the console share it.
package topicrules

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

// defaultRetention is Kafka's own, which is assumed where a topic's settings cannot be read.
const defaultRetention = 7 * 24 * time.Hour

// Rules are the settings of a topic that matter to a writer.
type Rules struct {
	Topic string
	// Err is why the settings could not be read. The other fields then hold cautious assumptions.
	Err error
	// RetentionMillis is how old a record may get. It is negative if age deletes nothing.
	RetentionMillis int64
	// Compacted says that a record replaces the older ones of its key in its partition.
	Compacted bool
	// BrokerTime says that the broker replaces every timestamp with its own.
	BrokerTime bool
	// MaxBatchBytes is the largest batch that the topic accepts, or 0 if that is unknown.
	MaxBatchBytes int
}

// Load reads a topic's rules. It does not fail, since a writer need not have the right to read settings: see [Rules.Err].
func Load(ctx context.Context, client *kafka.Client, topic string) Rules {
	configs, err := client.TopicConfigs(ctx, []string{topic},
		"cleanup.policy", "retention.ms", "message.timestamp.type", "max.message.bytes", "segment.bytes")
	if err == nil && len(configs[topic]) == 0 {
		err = fmt.Errorf("the brokers gave no settings for %s", topic)
	}
	rules := fromSettings(configs[topic])
	rules.Topic, rules.Err = topic, err
	return rules
}

func fromSettings(settings []kafka.Setting) Rules {
	rules, deletes := Rules{RetentionMillis: defaultRetention.Milliseconds()}, true
	for _, setting := range settings {
		number, err := strconv.ParseInt(setting.Value, 10, 64)
		switch setting.Name {
		case "cleanup.policy":
			deletes = strings.Contains(setting.Value, "delete")
			rules.Compacted = strings.Contains(setting.Value, "compact")
		case "message.timestamp.type":
			rules.BrokerTime = setting.Value == "LogAppendTime"
		case "retention.ms":
			if err == nil {
				rules.RetentionMillis = number
			}
		case "max.message.bytes", "segment.bytes": // a batch must fit both
			if err == nil && (rules.MaxBatchBytes == 0 || int(number) < rules.MaxBatchBytes) {
				rules.MaxBatchBytes = int(number)
			}
		}
	}
	if !deletes {
		rules.RetentionMillis = -1
	}
	return rules
}

// defaultMaxBatchBytes is the max.message.bytes of Kafka before 2.5, and a little below that of later versions.
const defaultMaxBatchBytes = 1000012

// WithGrowingBatches lets the batches of config grow up to what the topic accepts.
func (r Rules) WithGrowingBatches(config producer.Config) producer.Config {
	if r.MaxBatchBytes > 0 {
		config.BatchSize = min(config.BatchSize, r.MaxBatchBytes)
	}
	// A batch can turn out too large if the limit is unknown, or its compressed size was misjudged. The producer then
	// splits it, but not with acks=0, which loses it unseen, and without idempotence not in order.
	if !config.Idempotent() && (r.MaxBatchBytes == 0 || config.Compression != record.NoCompression) {
		return config
	}
	config.MaxBatchSize = cmp.Or(r.MaxBatchBytes, defaultMaxBatchBytes)
	return config
}

// As milliseconds, numbers between the first two bounds lie before March 1973, and as seconds from then on.
// Those from the third up lie beyond the year 2286, as do dates such as 20261231163000, and from the fourth beyond 5000.
const (
	minSeconds      = 1e8
	maxSeconds      = 1e11
	minDateDigits   = 1e13
	minMicroseconds = 1e14
)

// CheckTimestamp says why a record with this timestamp, in Unix milliseconds, should not be sent unasked.
func (r Rules) CheckTimestamp(millis int64, now time.Time) error {
	date := func(t time.Time) string { return human.Time(t.UTC()) }
	switch {
	case r.BrokerTime:
		return nil
	case millis >= minSeconds && millis < maxSeconds:
		return fmt.Errorf("the timestamp %d seems to be in seconds (%s), but Kafka takes milliseconds and would read it as %s%s",
			millis, date(time.Unix(millis, 0)), date(time.UnixMilli(millis)), r.retentionClause())
	case millis >= minMicroseconds:
		return fmt.Errorf("the timestamp %d seems to be in microseconds or nanoseconds, but Kafka takes milliseconds: "+
			"a time so far ahead stops retention from deleting anything after it", millis)
	case millis >= minDateDigits:
		return fmt.Errorf("the timestamp %d is in the year %d, as Kafka takes Unix milliseconds: "+
			"a time so far ahead stops retention from deleting anything after it", millis, time.UnixMilli(millis).UTC().Year())
	case r.RetentionMillis < 0 || now.UnixMilli()-millis <= r.RetentionMillis:
		return nil
	case r.Err != nil:
		return fmt.Errorf("the timestamp %d (%s) is older than Kafka's default retention of %s, so the broker may delete the record "+
			"right after acknowledging it; the retention.ms of %s could not be read (%v)",
			millis, date(time.UnixMilli(millis)), human.Duration(defaultRetention), r.Topic, r.Err)
	}
	return fmt.Errorf("the timestamp %d (%s) is older than the retention of %s (%s, retention.ms=%d), "+
		"so the broker may delete the record right after acknowledging it",
		millis, date(time.UnixMilli(millis)), r.Topic, human.Duration(time.Duration(r.RetentionMillis)*time.Millisecond), r.RetentionMillis)
}

func (r Rules) retentionClause() string {
	if r.RetentionMillis < 0 || r.Err != nil {
		return ""
	}
	return fmt.Sprintf(", while the retention of %s is retention.ms=%d", r.Topic, r.RetentionMillis)
}
