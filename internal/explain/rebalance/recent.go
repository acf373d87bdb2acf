package rebalance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Recent reads as much of the past of many groups as [History.Churn] looks at, with one scan of each partition of
// __consumer_offsets. A later read takes only what is new. It is for one goroutine at a time.
type Recent struct {
	client *kafka.Client
	limit  int64
	logs   map[int32]*recentLog
}

// recentLog has what all groups have written to one partition lately, commits aside.
type recentLog struct {
	writes []write
	next   int64
	// cutAt is when the limit last left a hole, and skippedAt when a record last could not be decoded.
	cutAt, skippedAt time.Time
}

// NewRecent returns a reader that takes at most limit bytes of each partition at a time.
func NewRecent(client *kafka.Client, limit int64) *Recent {
	return &Recent{client: client, limit: limit, logs: map[int32]*recentLog{}}
}

// Read returns the histories by group name, without the groups whose type keeps none. The error says what they may lack.
func (r *Recent) Read(ctx context.Context, groups []kafka.Group) (map[string]History, error) {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g kafka.Group) bool { return !isLogged(g) })
	if len(groups) == 0 {
		return nil, nil
	}
	topic, err := r.client.Topic(ctx, offsetlog.Topic)
	if err == nil && len(topic.Partitions) == 0 {
		err = errors.New("it has no partitions yet")
	}
	if err != nil {
		return nil, unread(err)
	}
	byPartition := map[int32][]kafka.Group{}
	var partitions []kafka.Partition
	for _, group := range groups {
		number := offsetlog.PartitionFor(group.Name, int32(len(topic.Partitions)))
		if len(byPartition[number]) == 0 {
			partitions = append(partitions, topic.Partitions[number])
		}
		byPartition[number] = append(byPartition[number], group)
	}
	err = r.catchUp(ctx, partitions)
	histories := map[string]History{}
	for number, groups := range byPartition {
		writes := r.logs[number].byGroup()
		for _, group := range groups {
			histories[group.Name] = historyOf(group, writes[group.Name])
		}
	}
	return histories, err
}

func (r *Recent) catchUp(ctx context.Context, partitions []kafka.Partition) error {
	const atOnce = 4
	since := time.Now().Add(-churnWindow)
	starts, ends, boundsErr := cluster.StartsAndEnds(ctx, r.client, partitions...)
	recent, recentErr := r.client.OffsetsAt(ctx, partitions, since)
	failures := make([]error, len(partitions))
	var scanning errgroup.Group
	scanning.SetLimit(atOnce)
	for i, p := range partitions {
		if r.logs[p.Partition] == nil {
			r.logs[p.Partition] = &recentLog{}
		}
		log := r.logs[p.Partition]
		end, hasEnd := ends[p.TopicPartition]
		from, hasFrom := recent[p.TopicPartition]
		if hasEnd && hasFrom {
			part := kafka.Range{TopicPartition: p.TopicPartition, From: max(from, starts[p.TopicPartition]), To: end}
			scanning.Go(func() error {
				failures[i] = r.scan(ctx, log, part, since)
				return nil
			})
		}
	}
	_ = scanning.Wait() // none fails
	if err := kafka.Partial(boundsErr, recentErr); err != nil {
		failures = append(failures, unread(err))
	}
	return kafka.Partial(failures...)
}

func (r *Recent) scan(ctx context.Context, log *recentLog, part kafka.Range, since time.Time) error {
	if log.next > part.To { // truncated
		*log = recentLog{}
	}
	part.From = min(max(part.From, log.next), part.To)
	found, err := NewJournal(r.client, nil, r.limit).scanBack(ctx, func(string) bool { return true }, part)
	if err != nil {
		return unread(err)
	}
	if found.hitLimit { // what came before the hole cannot be replayed together with what came after it
		log.writes, log.cutAt = nil, time.Now()
	}
	if found.skipped > 0 {
		log.skippedAt = time.Now()
	}
	log.writes, log.next = slices.DeleteFunc(append(log.writes, found.writes...), func(w write) bool { return w.at.Before(since) }), part.To
	switch {
	case log.cutAt.After(since):
		return fmt.Errorf("the last %s of %s are more than the %s that are searched",
			human.Duration(churnWindow), part.TopicPartition, human.Bytes(r.limit))
	case log.skippedAt.After(since):
		return fmt.Errorf("some records of %s could not be decoded", part.TopicPartition)
	}
	return nil
}

// byGroup splits the writes, since a coordinator may put several groups in one batch.
func (l *recentLog) byGroup() map[string][]write {
	writes := map[string][]write{}
	for _, w := range l.writes {
		for _, record := range w.records {
			own := writes[record.Group]
			if len(own) == 0 || own[len(own)-1].offset != w.offset {
				own = append(own, write{at: w.at, offset: w.offset})
			}
			own[len(own)-1].records = append(own[len(own)-1].records, record)
			writes[record.Group] = own
		}
	}
	return writes
}

// historyOf names the topics of a KIP-848 group by their ids, which is enough to see what moves.
func historyOf(group kafka.Group, writes []write) History {
	ids := map[string]string{}
	for _, w := range writes {
		for _, record := range w.records {
			if record.Current != nil {
				for _, topic := range record.Current.Assigned {
					ids[topic.TopicID.String()] = topic.TopicID.String()
				}
			}
		}
	}
	if group.Type != kafka.ConsumerGroup {
		group.Members = nil
	}
	var recorder Recorder
	recorder.log(time.Now(), newReplay(writes, group.Members, ids).play(writes))
	return recorder.History()
}
