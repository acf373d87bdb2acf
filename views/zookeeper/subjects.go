package zookeeper

import (
	"strconv"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/views/kit"
)

// subjectOf returns the broker, topic, partition or group that a znode is about, or nil.
func (v *zooKeeperScreen) subjectOf(znode string) kit.Subject {
	path := append(strings.Split(strings.TrimPrefix(znode, "/"), "/"), make([]string, 4)...)
	number := func(text string) *int32 {
		if n, err := strconv.ParseInt(text, 10, 32); err == nil {
			return new(int32(n))
		}
		return nil
	}
	switch kind := path[0] + "/" + path[1]; {
	case (kind == "brokers/ids" || kind == "config/brokers") && number(path[2]) != nil:
		return kit.Broker{ID: *number(path[2])}
	case (kind == "brokers/topics" || kind == "config/topics") && path[2] != "":
		return kit.Topic{Name: path[2], Partition: number(path[4])}
	case znode == "/controller":
		if controller := v.Live.FromZooKeeper.Latest().Value.Controller; controller.ID >= 0 && !controller.KRaft {
			return kit.Broker{ID: controller.ID}
		}
	case path[0] == "consumers" && path[1] != "":
		group := kit.Group{Key: cluster.GroupKey{Name: path[1], InZooKeeper: true}}
		if path[2] == "offsets" || path[2] == "owners" {
			group.Topic, group.Partition = path[3], number(path[4])
		}
		return group
	}
	return nil
}
