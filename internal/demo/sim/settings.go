package sim

import (
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// setting is a config with Kafka 3.9's default. A topic inherits it from the
// broker's setting, which mostly goes by another name.
type setting struct {
	topic, broker string
	fallback      string
	kind          kmsg.ConfigType
}

const maxLong = "9223372036854775807"

var settings = []setting{
	{"cleanup.policy", "log.cleanup.policy", "delete", kmsg.ConfigTypeList},
	{"compression.type", "compression.type", "producer", kmsg.ConfigTypeString},
	{"delete.retention.ms", "log.cleaner.delete.retention.ms", "86400000", kmsg.ConfigTypeLong},
	{"file.delete.delay.ms", "log.segment.delete.delay.ms", "60000", kmsg.ConfigTypeLong},
	{"flush.messages", "log.flush.interval.messages", maxLong, kmsg.ConfigTypeLong},
	{"follower.replication.throttled.replicas", "", "", kmsg.ConfigTypeList},
	{"index.interval.bytes", "log.index.interval.bytes", "4096", kmsg.ConfigTypeInt},
	{"leader.replication.throttled.replicas", "", "", kmsg.ConfigTypeList},
	{"max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms", maxLong, kmsg.ConfigTypeLong},
	{"max.message.bytes", "message.max.bytes", "1048588", kmsg.ConfigTypeInt},
	{"message.timestamp.type", "log.message.timestamp.type", "CreateTime", kmsg.ConfigTypeString},
	{"min.cleanable.dirty.ratio", "log.cleaner.min.cleanable.ratio", "0.5", kmsg.ConfigTypeDouble},
	{"min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms", "0", kmsg.ConfigTypeLong},
	{"min.insync.replicas", "min.insync.replicas", "1", kmsg.ConfigTypeInt},
	{"preallocate", "log.preallocate", "false", kmsg.ConfigTypeBoolean},
	{"retention.bytes", "log.retention.bytes", "-1", kmsg.ConfigTypeLong},
	{"retention.ms", "log.retention.ms", "604800000", kmsg.ConfigTypeLong},
	{"segment.bytes", "log.segment.bytes", "1073741824", kmsg.ConfigTypeInt},
	{"segment.index.bytes", "log.index.size.max.bytes", "10485760", kmsg.ConfigTypeInt},
	{"segment.ms", "log.roll.ms", "604800000", kmsg.ConfigTypeLong},
	{"unclean.leader.election.enable", "unclean.leader.election.enable", "false", kmsg.ConfigTypeBoolean},
	{"", "num.partitions", "1", kmsg.ConfigTypeInt},
	{"", "offsets.retention.minutes", "10080", kmsg.ConfigTypeInt},
	{"", "process.roles", "", kmsg.ConfigTypeList},
	{"", "socket.request.max.bytes", strconv.Itoa(maxRequestBytes), kmsg.ConfigTypeInt},
	{"", "transaction.max.timeout.ms", "900000", kmsg.ConfigTypeInt},
}

// storageConfigs bound what a partition holds. kfake frees memory a whole
// segment at a time, so segments are small.
func storageConfigs() map[string]string {
	return map[string]string{
		"log.segment.bytes":   strconv.Itoa(1 << 20),
		"log.retention.bytes": strconv.Itoa(32 << 20),
	}
}

// serverProperties is what a real broker would have in that file.
func (c *Cluster) serverProperties(broker int32) map[string]string {
	endpoint := "PLAINTEXT://" + c.Brokers[broker-1]
	props := storageConfigs()
	props["broker.id"] = strconv.Itoa(int(broker))
	props["broker.rack"] = rackOf(broker)
	props["listeners"] = endpoint
	props["advertised.listeners"] = endpoint
	props["log.dirs"] = c.logDirOf(broker)
	props["zookeeper.connect"] = c.ZooKeeper
	props["auto.create.topics.enable"] = "false"
	props["default.replication.factor"] = strconv.Itoa(brokerCount)
	return props
}
