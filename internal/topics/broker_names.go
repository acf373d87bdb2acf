package topics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/kafka"
)

// topicNames maps a broker's setting to the topic's setting that overrides it.
var topicNames = map[string]string{
	"log.cleaner.delete.retention.ms":         "delete.retention.ms",
	"log.cleaner.max.compaction.lag.ms":       "max.compaction.lag.ms",
	"log.cleaner.min.cleanable.ratio":         "min.cleanable.dirty.ratio",
	"log.cleaner.min.compaction.lag.ms":       "min.compaction.lag.ms",
	"log.cleanup.policy":                      "cleanup.policy",
	"log.flush.interval.messages":             "flush.messages",
	"log.flush.interval.ms":                   "flush.ms",
	"log.flush.scheduler.interval.ms":         "flush.ms",
	"log.index.interval.bytes":                "index.interval.bytes",
	"log.index.size.max.bytes":                "segment.index.bytes",
	"log.local.retention.bytes":               "local.retention.bytes",
	"log.local.retention.ms":                  "local.retention.ms",
	"log.message.downconversion.enable":       "message.downconversion.enable",
	"log.message.format.version":              "message.format.version",
	"log.message.timestamp.after.max.ms":      "message.timestamp.after.max.ms",
	"log.message.timestamp.before.max.ms":     "message.timestamp.before.max.ms",
	"log.message.timestamp.difference.max.ms": "message.timestamp.difference.max.ms",
	"log.message.timestamp.type":              "message.timestamp.type",
	"log.preallocate":                         "preallocate",
	"log.retention.bytes":                     "retention.bytes",
	"log.retention.hours":                     "retention.ms",
	"log.retention.minutes":                   "retention.ms",
	"log.retention.ms":                        "retention.ms",
	"log.roll.hours":                          "segment.ms",
	"log.roll.jitter.hours":                   "segment.jitter.ms",
	"log.roll.jitter.ms":                      "segment.jitter.ms",
	"log.roll.ms":                             "segment.ms",
	"log.segment.bytes":                       "segment.bytes",
	"log.segment.delete.delay.ms":             "file.delete.delay.ms",
	"message.max.bytes":                       "max.message.bytes",
}

var timeUnits = map[string]time.Duration{"hours": time.Hour, "minutes": time.Minute}

func refuseBrokerNames(edit kafka.ConfigEdit) (first error) {
	for _, name := range append(slices.Sorted(maps.Keys(edit.Set)), edit.Unset...) {
		first = cmp.Or(first, refuseBrokerName(name, edit.Set[name]))
	}
	return first
}

// refuseBrokerName fails for a broker's setting that was given for a topic. The value is empty for one to unset.
// Where the units differ it converts the value: 24 hours taken for milliseconds would empty the topic.
func refuseBrokerName(name, value string) error {
	meant := topicNames[name]
	if meant == "" {
		return nil
	}
	unit, converts := timeUnits[name[strings.LastIndexByte(name, '.')+1:]]
	switch n, err := strconv.ParseInt(value, 10, 32); {
	case value == "":
	case converts && err != nil:
		meant += ", in milliseconds"
	case converts && n > 0:
		meant += "=" + strconv.FormatInt(n*unit.Milliseconds(), 10)
	default:
		meant += "=" + value
	}
	return fmt.Errorf("%s is a broker's setting, not a topic's (did you mean %s?)", name, meant)
}
