package recordinput

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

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

	compacted bool

	origins  map[string]*origin
	previews map[string]*preview
	layouts  map[string]*topicrules.KeyLayout
	copied   map[uint64]bool // by hash, the keys of which a copied value is routed afresh

	unexplained                              bool // records keep partitions that neither a hash function nor the topic here accounts for
	editedKeys, doubtfulKeys, doubtfulValues int
	leftBehind                               string // a remark on the first tombstone whose key is in another partition too

	seed      maphash.Seed
	keys      map[uint64]bool // by hash, whether a record of the key changed partition
	movedKeys int
	reason    string // why partitions were not kept, the first time
}

// NewRouter routes into a topic that has the given number of partitions.
func NewRouter(client *kafka.Client, topic string, partitions int, routing Routing) *Router {
	return &Router{
		Routing: routing, client: client, topic: topic, partitions: int32(partitions),
		origins: map[string]*origin{}, seed: maphash.MakeSeed(), keys: map[uint64]bool{},
		previews: map[string]*preview{}, layouts: map[string]*topicrules.KeyLayout{}, copied: map[uint64]bool{},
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
	if r.Key != nil && r.Partition == nil && !t.PartitionerChosen {
		return t.checkKey(ctx, r)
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
		differs := t.morePartitions()
		if from.kept {
			return fmt.Errorf("it names partition %d, so %s, and those before it have kept theirs. --reroute routes every key afresh",
				*r.FromPartition, differs)
		}
		from.differs = differs
	}
	switch {
	case from.differs == "":
		r.Partition = cmp.Or(t.editedKeyPartition(ctx, from, r), r.FromPartition)
		r.editedKey = *r.Partition != *r.FromPartition
	case r.Key == nil:
		r.Partition = new(*r.FromPartition % t.partitions) // which keeps them in order
	case t.reason == "":
		t.reason = from.differs
	}
	return nil
}

// layout samples a topic's keys when they are first needed.
func (t *Router) layout(ctx context.Context, topic string) *topicrules.KeyLayout {
	if t.layouts[topic] == nil {
		t.layouts[topic] = new(topicrules.SampleKeys(ctx, t.client, topic))
	}
	return t.layouts[topic]
}

// checkKey stops a record that would be acknowledged, and would neither delete nor replace its key's value.
func (t *Router) checkKey(ctx context.Context, r *Record) error {
	// The tombstone of a copy must follow the copy's own value, wherever the topic's other writers put theirs.
	if r.FromPartition != nil {
		hash, full := maphash.Bytes(t.seed, r.Key), len(t.copied) == maxCountedKeys
		if r.Value == nil && (full || t.copied[hash]) {
			return nil
		}
		if r.Value != nil && !full {
			t.copied[hash] = true
		}
	}
	var missed *topicrules.MissedKeyError
	switch {
	case r.Value == nil:
		missed = t.layout(ctx, t.topic).CheckTombstone(t.Partitioner, r.Key)
	case t.compacted:
		missed = t.layout(ctx, t.topic).CheckUpdate(t.Partitioner, r.Key)
	}
	switch {
	case missed == nil:
		return nil
	case missed.Unexplained:
		return fmt.Errorf("%w. --partition %d sends it there, and --partitioner %s as it is",
			missed, missed.Likely.Partition, missed.Chosen.Kind)
	}
	return fmt.Errorf("%w. --partitioner %s sends it there, and --partitioner %s as it is", missed, missed.Likely.Kind, missed.Chosen.Kind)
}

// Sent notes where a record went.
func (t *Router) Sent(r *Record, partition int32) {
	t.countDoubts(r, partition)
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

func (t *Router) countDoubts(r *Record, partition int32) {
	if r.editedKey {
		t.editedKeys++
	}
	if r.doubtfulKey {
		t.doubtfulKeys++
	}
	if r.doubtfulValue {
		t.doubtfulValues++
	}
	if r.Value != nil || r.Key == nil || r.Partition != nil || t.leftBehind != "" || t.layouts[t.topic] == nil {
		return
	}
	seen := t.layouts[t.topic].Holding(r.Key)
	if i := slices.IndexFunc(seen, func(p int32) bool { return p != partition }); i >= 0 {
		t.leftBehind = fmt.Sprintf("the key of the tombstone on line %d also has a value in partition %d (--partition %[2]d deletes that)",
			r.Line, seen[i])
	}
}

// Remarks says what may be unexpected about the records that were sent, in phrases to follow a total.
func (t *Router) Remarks() []string {
	remarks := t.movedRemark()
	add := func(count int, noun, phrase string) {
		if count > 0 {
			remarks = append(remarks, human.Plural(count, noun)+phrase)
		}
	}
	add(t.editedKeys, "record", " with an edited key went to that key's partition (--keep-partition keeps the old one)")
	add(t.doubtfulValues, "tombstone", " (when picking fields of an export, pick value_b64 too, or binary values become null)")
	add(t.doubtfulKeys, "null key", " (when picking fields of an export, pick key_b64 too, or binary keys become null)")
	if t.unexplained && t.editedKeys == 0 {
		remarks = append(remarks, "the records kept their partitions, although no known partitioner puts their keys there "+
			"(--reroute routes them afresh)")
	}
	if t.leftBehind != "" {
		remarks = append(remarks, t.leftBehind)
	}
	return remarks
}

// movedRemark says how many keys were routed to another partition than they came from.
func (t *Router) movedRemark() []string {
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
