package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// LogDir is one of a broker's log directories.
type LogDir struct {
	Broker int32
	Path   string
	// Capacity and Free describe its volume in bytes; -1 before Kafka 3.3.
	Capacity, Free int64
	Replicas       []Replica
	// Err says that the directory has failed.
	Err error
}

// Replica is one partition's copy in a log directory.
type Replica struct {
	TopicPartition
	Bytes int64
	// Future marks the copy that is being moved here from another directory.
	Future bool
}

// LogDirs returns the brokers' log directories, by broker and path, with the
// replicas of the given topics, or of all if none is given.
func (c *Client) LogDirs(ctx context.Context, brokers []Broker, topics ...Topic) ([]LogDir, error) {
	var wanted []kmsg.DescribeLogDirsRequestTopic
	for _, topic := range topics {
		t := kmsg.NewDescribeLogDirsRequestTopic()
		t.Topic = topic.Name
		for _, p := range topic.Partitions {
			t.Partitions = append(t.Partitions, p.Partition)
		}
		wanted = append(wanted, t)
	}

	var dirs []LogDir
	var mu sync.Mutex
	failures := askEach(brokersByID(brokers), func(id int32, _ Broker) error {
		req := kmsg.NewPtrDescribeLogDirsRequest()
		req.Topics = wanted
		reply, err := ask[*kmsg.DescribeLogDirsResponse](ctx, c, id, req)
		if err != nil {
			return err
		}
		if reply.ErrorCode == 0 && len(reply.Dirs) == 0 {
			reply.ErrorCode = kerr.ClusterAuthorizationFailed.Code // how brokers before 3.2 say it
		}
		mu.Lock()
		defer mu.Unlock()
		for _, dir := range reply.Dirs {
			dirs = append(dirs, newLogDir(id, dir))
		}
		return codeError(reply.ErrorCode, "Describe", "the cluster", nil)
	})
	slices.SortFunc(dirs, func(a, b LogDir) int { return cmp.Or(cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Path, b.Path)) })
	return dirs, Partial(failures...)
}

func newLogDir(broker int32, dir kmsg.DescribeLogDirsResponseDir) LogDir {
	logDir := LogDir{
		Broker: broker, Path: dir.Dir, Capacity: dir.TotalBytes, Free: dir.UsableBytes,
		Err: codeError(dir.ErrorCode, "Describe", "log directory "+dir.Dir, nil),
	}
	for _, t := range dir.Topics {
		for _, p := range t.Partitions {
			logDir.Replicas = append(logDir.Replicas, Replica{TopicPartition{t.Topic, p.Partition}, p.Size, p.IsFuture})
		}
	}
	return logDir
}
