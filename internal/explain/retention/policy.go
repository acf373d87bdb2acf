// Package retention says when a record will be deleted, and why a topic has more or less than its settings suggest.
//
// A broker deletes whole segments, the oldest first, and stops at the first that must stay. A segment is due when its
// highest timestamp is older than retention.ms, or when the segments after it have retention.bytes between them.
// It is closed by the first batch whose timestamp is more than segment.ms above that of its first batch.
package retention

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

// Unlimited is the value of a limit that is not set.
const Unlimited = -1

// Policy is a topic's settings that decide what is deleted. Times are in milliseconds.
type Policy struct {
	Compacts, Tiered bool
	// Repartition says that, by its name, the topic is one that Kafka Streams purges up to its commits. No setting shows that.
	Repartition bool
	// Time and Bytes are retention.ms and retention.bytes. Both are [Unlimited] unless cleanup.policy has delete.
	Time, Bytes int64
	// SegmentTime may be [Unlimited].
	SegmentTime, SegmentBytes int64
	// BrokerTime says that the brokers set the timestamps.
	BrokerTime bool

	MinCompactionLag, TombstoneTime int64
	DirtyRatio                      string
}

// Settings names what [PolicyOf] reads.
var Settings = []string{
	"cleanup.policy", "retention.ms", "retention.bytes", "segment.ms", "segment.bytes", "remote.storage.enable", "message.timestamp.type",
	"min.compaction.lag.ms", "max.compaction.lag.ms", "delete.retention.ms", "min.cleanable.dirty.ratio",
}

// longest is where a time counts as unlimited, as the usual 9223372036854775807 is meant to.
const longest = 200 * 365 * 24 * 3600 * 1000

// PolicyOf reads a topic's settings. It fails if they lack those without which nothing can be said.
func PolicyOf(settings []kafka.Setting) (Policy, error) {
	values := make(map[string]string, len(settings))
	for _, s := range settings {
		values[s.Name] = s.Value
	}
	for _, name := range []string{"cleanup.policy", "retention.ms"} {
		if _, told := values[name]; !told {
			return Policy{}, fmt.Errorf("the brokers do not tell %s: %w", name, errors.ErrUnsupported)
		}
	}
	number := func(name string, limit int64) int64 {
		n, err := strconv.ParseInt(values[name], 10, 64)
		if err != nil || n < 0 || n >= limit {
			return Unlimited
		}
		return n
	}
	p := Policy{
		Compacts: strings.Contains(values["cleanup.policy"], "compact"), Tiered: values["remote.storage.enable"] == "true",
		Time: Unlimited, Bytes: Unlimited,
		SegmentTime: number("segment.ms", longest), SegmentBytes: number("segment.bytes", math.MaxInt64),
		BrokerTime:       values["message.timestamp.type"] == "LogAppendTime",
		MinCompactionLag: number("min.compaction.lag.ms", longest), TombstoneTime: number("delete.retention.ms", longest),
		DirtyRatio: values["min.cleanable.dirty.ratio"],
	}
	if strings.Contains(values["cleanup.policy"], "delete") {
		p.Time, p.Bytes = number("retention.ms", longest), number("retention.bytes", math.MaxInt64)
	}
	if lag := number("max.compaction.lag.ms", longest); p.Compacts && lag > 0 && (p.SegmentTime == Unlimited || lag < p.SegmentTime) {
		p.SegmentTime = lag
	}
	return p, nil
}

func readPolicy(ctx context.Context, client *kafka.Client, topic string) (Policy, error) {
	configs, err := client.TopicConfigs(ctx, []string{topic}, Settings...)
	if partial, ok := errors.AsType[*kafka.PartialError](err); ok {
		return Policy{}, partial.Failures[0]
	}
	if err != nil {
		return Policy{}, cluster.WithoutPartial(err)
	}
	policy, err := PolicyOf(configs[topic])
	policy.Repartition = IsRepartition(topic) && !policy.Compacts
	return policy, err
}

// repartitionName includes the two topics of a foreign-key join, which have numbers in their names unless the join has a name.
var repartitionName = lazyregexp.New(`.-repartition$|.-subscription-(registration|response)-topic$|` +
	`.-SUBSCRIPTION-(REGISTRATION|RESPONSE)-\d{10}-topic$`)

// IsRepartition reports a name that Kafka Streams gives to a repartition topic.
func IsRepartition(topic string) bool { return repartitionName.MatchString(topic) }

// cleaning is how a broker applies the policy.
type cleaning struct {
	// delay is how many milliseconds a segment may stay after it is due.
	delay      int64
	cleanerOff bool
}

// readCleaning takes Kafka's defaults where the broker's settings cannot be read, as few users may.
func readCleaning(ctx context.Context, client *kafka.Client, broker int32, policy Policy) cleaning {
	const interval, remoteInterval, cleaner = "log.retention.check.interval.ms", "remote.log.manager.task.interval.ms", "log.cleaner.enable"
	settings, _ := client.BrokerConfig(ctx, broker, interval, remoteInterval, cleaner)
	value := func(name string) string {
		if i := slices.IndexFunc(settings, func(s kafka.Setting) bool { return s.Name == name }); i >= 0 {
			return settings[i].Value
		}
		return ""
	}
	millis := func(name string, fallback time.Duration) int64 {
		if n, err := strconv.ParseInt(value(name), 10, 64); err == nil {
			return min(n, longest)
		}
		return fallback.Milliseconds()
	}
	c := cleaning{delay: millis(interval, 5*time.Minute), cleanerOff: value(cleaner) == "false"}
	if policy.Tiered { // one round copies the segment, and the next deletes it
		c.delay += 2 * millis(remoteInterval, 30*time.Second)
	}
	return c
}

// plus does not overflow, for a timestamp that a producer gave in nanoseconds.
func plus(timestamp, millis int64) int64 { return min(timestamp, math.MaxInt64-millis) + millis }

func span(millis int64) string {
	return human.Duration(time.Duration(min(millis, longest)) * time.Millisecond)
}

func moment(timestamp int64, now time.Time) string {
	return human.Moment(time.UnixMilli(timestamp), now)
}
