package topics

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
)

// Grow plans to raise the number of a topic's partitions.
func Grow(ctx context.Context, c *cluster.Cluster, name string, to int32) (*change.Plan, error) {
	if to < 1 {
		return nil, change.InputErrorf("a topic needs at least 1 partition")
	}
	topic, err := userTopic(ctx, c, name, "grown")
	if err != nil {
		return nil, err
	}
	from := len(topic.Partitions)
	if int(to) <= from {
		return nil, fmt.Errorf("topic %s has %s already, and Kafka can only add more", name, human.Plural(from, "partition"))
	}
	plan := change.New(c, "Grow topic %s", name)
	plan.Destructive = true
	plan.AddStep("partitions", strconv.Itoa(from), strconv.Itoa(int(to)))
	plan.Warnf("%s of keys will move to another partition (murmur2). "+
		"Their old records stay behind, so their order is lost. This cannot be undone.", percent(movedShare(int64(from), int64(to))))
	if strings.Contains(cleanupPolicyOf(ctx, c, name), "compact") {
		plan.Warnf("The topic is compacted: a key that moves keeps its old value in its old partition for ever.")
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := checkTopicUnchanged(ctx, c, topic); err != nil {
			return "", err
		}
		if err := c.Kafka.GrowTopic(ctx, name, to); err != nil {
			return "", err
		}
		grown, err := awaitPartitions(ctx, c, name, from, int(to))
		return fmt.Sprintf("Topic %s has %s.", name, human.Plural(len(grown.Partitions), "partition")), err
	})
	return plan, nil
}

// movedShare counts over all of murmur2's 31-bit hashes. A hash keeps its
// partition exactly if it is below the old count, modulo both counts' least
// common multiple.
func movedShare(from, to int64) float64 {
	const hashes = 1 << 31
	divisor, rest := to, from
	for rest != 0 {
		divisor, rest = rest, divisor%rest
	}
	period := from / divisor * to
	staying := hashes/period*from + min(hashes%period, from)
	return 1 - float64(staying)/hashes
}

func percent(share float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}
