package groups

import (
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/rebalance"
	"kwhere/kafka"
	"kwhere/ui"
)

// onlyTopicOf is empty unless all partitions are of one topic.
func onlyTopicOf(partitions []kafka.TopicPartition) string {
	differs := func(p kafka.TopicPartition) bool { return p.Topic != partitions[0].Topic }
	if len(partitions) == 0 || slices.ContainsFunc(partitions, differs) {
		return ""
	}
	return partitions[0].Topic
}

// topicFact names the topic that the rows leave out.
func (v *groupView) topicFact() ui.Text {
	if v.onlyTopic == "" {
		return nil
	}
	return ui.Cat(ui.Dim("reads "), ui.Plain(v.onlyTopic))
}

func (v *groupView) partitionName(p kafka.TopicPartition) string {
	if p.Topic == v.onlyTopic {
		return strconv.Itoa(int(p.Partition))
	}
	return p.String()
}

// partitionNames is [partitionList] without the only topic.
func (v *groupView) partitionNames(partitions []kafka.TopicPartition) string {
	if v.onlyTopic != "" && onlyTopicOf(partitions) == v.onlyTopic {
		return strings.TrimPrefix(partitionList(partitions), v.onlyTopic+" ")
	}
	return partitionList(partitions)
}

// memberNames are those of the newest events, where pods' names differ only in a few letters.
func memberNames(events []rebalance.Event) ui.Names {
	const enough = 200
	var names []string
	for _, event := range slices.Backward(events) {
		for _, m := range slices.Concat(event.Joined, event.Left, event.Members) {
			names = append(names, ui.Plain(cluster.MemberName(m)).String())
		}
		if len(names) > enough {
			break
		}
	}
	return ui.NewNames(names...)
}
