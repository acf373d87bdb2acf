package recordinput

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"kwhere/internal/console/topicrules"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

// Routing says where records go. With its zero value, a record keeps the partition that
// it names if it comes from the target topic, or from one with as many partitions.
type Routing struct {
	Partition     *int32 // --partition
	KeepPartition bool   // --keep-partition
	Reroute       bool   // --reroute
	// Partitioner is the producer's. PartitionerChosen says that the user named it, and so answers for where it puts a tombstone.
	Partitioner       partitioner.Kind
	PartitionerChosen bool
}

// maxCountedKeys bounds the memory for counting the keys that moved.
const maxCountedKeys = 1 << 20

// Router sets the partition of each record that is not left to the partitioner.
type Router struct {
	Routing
	client     *kafka.Client
	topic      string
	partitions int32

	origins map[string]*origin
	layout  *topicrules.KeyLayout // read at the first tombstone

	seed      maphash.Seed
	keys      map[uint64]bool // by hash, whether a record of the key changed partition
	movedKeys int
	reason    string // why partitions were not kept, the first time
}

// origin is a topic that records come from.
type origin struct {
	differs string // why its partitions cannot be kept; empty if they can
	kept    bool   // a record of it was sent to its own partition
}

// NewRouter routes into a topic that has the given number of partitions.
func NewRouter(client *kafka.Client, topic string, partitions int, routing Routing) *Router {
	return &Router{
		Routing: routing, client: client, topic: topic, partitions: int32(partitions),
		origins: map[string]*origin{}, seed: maphash.MakeSeed(), keys: map[uint64]bool{},
	}
}

// Route decides for a record that is about to be sent.
func (t *Router) Route(ctx context.Context, r *Record) error {
	err := t.check(ctx, r)
	if err == nil && r.FromPartition != nil && r.Partition == r.FromPartition && !t.KeepPartition {
		t.origins[r.FromTopic].kept = true
	}
	return err
}

// check is Route for a record that may not be sent yet.
func (t *Router) check(ctx context.Context, r *Record) error {
	switch {
	case t.Partition != nil:
		r.Partition = t.Partition
	case t.KeepPartition && r.FromPartition == nil:
		return errors.New(`it has no "partition", which --keep-partition needs`)
	case t.KeepPartition && (*r.FromPartition < 0 || *r.FromPartition >= t.partitions):
		return fmt.Errorf("topic %s has partitions 0 to %d, not %d: leave --keep-partition out", t.topic, t.partitions-1, *r.FromPartition)
	case t.KeepPartition:
		r.Partition = r.FromPartition
	case r.FromPartition != nil && *r.FromPartition >= 0 && !t.Reroute:
		if err := t.routeCopy(ctx, r); err != nil {
			return err
		}
	}
	// The tombstones of a copy must follow its own keys, wherever the topic's other writers put theirs.
	if r.Value == nil && r.Key != nil && r.Partition == nil && r.FromPartition == nil && !t.PartitionerChosen {
		return t.checkTombstone(ctx, r.Key)
	}
	return nil
}

func (t *Router) routeCopy(ctx context.Context, r *Record) error {
	from, err := t.origin(ctx, r.FromTopic)
	if err != nil {
		return err
	}
	if from.differs == "" && *r.FromPartition >= t.partitions {
		// The records come from a topic of the same name in another cluster, or from before it was made again.
		differs := fmt.Sprintf("the records come from a topic with more partitions than the %d of %s", t.partitions, t.topic)
		if from.kept {
			return fmt.Errorf("it names partition %d, so %s, and those before it have kept theirs. --reroute routes every key afresh",
				*r.FromPartition, differs)
		}
		from.differs = differs
	}
	switch {
	case from.differs == "":
		r.Partition = r.FromPartition
	case r.Key == nil:
		r.Partition = new(*r.FromPartition % t.partitions) // which keeps them in order
	case t.reason == "":
		t.reason = from.differs
	}
	return nil
}

func (t *Router) origin(ctx context.Context, name string) (*origin, error) {
	if t.origins[name] != nil {
		return t.origins[name], nil
	}
	from := &origin{}
	switch name {
	case t.topic:
	case "":
		from.differs = "the records name no topic"
	default:
		topic, err := t.client.Topic(ctx, name)
		var refusal *kafka.Error
		switch {
		case errors.Is(err, kafka.ErrNotFound) || errors.Is(err, kafka.ErrDenied) || errors.As(err, &refusal):
			from.differs = "the partition count of " + name + " is not known here"
		case err != nil:
			return nil, fmt.Errorf("cannot tell whether %s has as many partitions as %s: %w. --keep-partition or --reroute "+
				"decides without that",
				name, t.topic, err)
		case len(topic.Partitions) != int(t.partitions):
			from.differs = fmt.Sprintf("%s has %s and %s has %d", name, human.Plural(len(topic.Partitions), "partition"), t.topic,
				t.partitions)
		}
	}
	t.origins[name] = from
	return from, nil
}

// checkTombstone stops a tombstone that would be acknowledged and delete nothing.
func (t *Router) checkTombstone(ctx context.Context, key []byte) error {
	if t.layout == nil {
		t.layout = new(topicrules.SampleKeys(ctx, t.client, t.topic))
	}
	if missed := t.layout.CheckTombstone(t.Partitioner, key); missed != nil {
		return fmt.Errorf("%w. --partitioner %s sends it there, and --partitioner %s as it is", missed, missed.Likely.Kind,
			missed.Chosen.Kind)
	}
	return nil
}

// Sent notes where a record went.
func (t *Router) Sent(r *Record, partition int32) {
	if r.Partition != nil || r.FromPartition == nil || r.Key == nil {
		return
	}
	hash := maphash.Bytes(t.seed, r.Key)
	moved, known := t.keys[hash]
	if moved || !known && len(t.keys) == maxCountedKeys {
		return
	}
	t.keys[hash] = partition != *r.FromPartition
	if t.keys[hash] {
		t.movedKeys++
	}
}

// Remarks says how many keys were routed to another partition than they came from, in a phrase to follow a total.
func (t *Router) Remarks() []string {
	if len(t.keys) == 0 {
		return nil
	}
	keys := human.Plural(len(t.keys), "key")
	if len(t.keys) == maxCountedKeys {
		keys = "the first " + keys
	}
	remark := fmt.Sprintf("%s of %s moved to another partition", human.Count(t.movedKeys), keys)
	if t.reason != "" {
		remark += ", since " + t.reason + " (--keep-partition keeps them)"
	}
	return []string{remark}
}
