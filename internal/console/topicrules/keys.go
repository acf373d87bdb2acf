package topicrules

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

// The sample is small and has a short timeout, because a send waits for it.
const (
	sampledPartitions = 16
	sampledRecords    = 20 // from the end of each
	sampleTimeout     = 3 * time.Second
)

// Placements holds the partitions in which each key was seen.
type Placements map[string][]int32

// Add notes a record. A null key says nothing of a hash function.
func (p Placements) Add(key []byte, partition int32) {
	if key != nil && !slices.Contains(p[string(key)], partition) {
		p[string(key)] = append(p[string(key)], partition)
	}
}

// Fit says how well the best hash functions explain some placements.
type Fit struct {
	// Kinds explain all placements, or most of them and more than chance would. It is empty if none does.
	Kinds []partitioner.Kind
	Hits  int
	// Sure says that there are too many hits for chance.
	Sure bool
}

// Fit goes by the majority, so that a few records of another client do not hide how the rest were placed.
func (p Placements) Fit(partitions int) (fit Fit) {
	total := 0
	for _, kind := range partitioner.Hashing() {
		hits := 0
		total = 0
		for key, seen := range p {
			choice, hashed := kind.ByKey([]byte(key), partitions)
			total += len(seen)
			if !hashed {
				hits += len(seen) // it may put this key anywhere
			} else if slices.Contains(seen, choice.Partition) {
				hits++
			}
		}
		if hits > fit.Hits {
			fit = Fit{Hits: hits}
		}
		if hits == fit.Hits {
			fit.Kinds = append(fit.Kinds, kind)
		}
	}
	// Chance gives a binomial number of hits. Three standard deviations above its mean are taken for proof.
	chance := 1 / float64(partitions)
	mean := float64(total) * chance
	fit.Sure = 2*fit.Hits > total && float64(fit.Hits) > mean+3*math.Sqrt(mean*(1-chance))
	if total == 0 || fit.Hits < total && !fit.Sure {
		fit.Kinds = nil
	}
	return fit
}

// KeyLayout tells which hash functions placed a topic's newest keys. The zero value knows of none.
type KeyLayout struct {
	partitions int
	fit        Fit
	live       Placements // without those that a tombstone has followed
}

// SampleKeys reads a few of the topic's newest records. Records that cannot be read give no evidence.
func SampleKeys(ctx context.Context, client *kafka.Client, name string) KeyLayout {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	topic, err := client.Topic(ctx, name)
	if err != nil || len(topic.Partitions) < 2 {
		return KeyLayout{}
	}
	starts, _ := client.StartOffsets(ctx, topic.Partitions)
	ends, _ := client.EndOffsets(ctx, topic.Partitions)
	var ranges []kafka.Range
	for _, p := range topic.Partitions {
		start, end := starts[p.TopicPartition], ends[p.TopicPartition]
		if start < end && len(ranges) < sampledPartitions {
			ranges = append(ranges, kafka.Range{TopicPartition: p.TopicPartition, From: max(start, end-sampledRecords), To: end})
		}
	}

	placed, live := Placements{}, Placements{}
	for r, err := range client.NewReader(ranges, kafka.ReadOptions{}).Records(ctx) {
		if err != nil {
			break
		}
		if r.Value != nil { // a tombstone that missed its key says nothing of where the keys are
			placed.Add(r.Key, r.Batch.Partition)
			live.Add(r.Key, r.Batch.Partition)
		} else if r.Key != nil {
			live[string(r.Key)] = slices.DeleteFunc(live[string(r.Key)], func(p int32) bool { return p == r.Batch.Partition })
		}
	}
	return KeyLayout{partitions: len(topic.Partitions), fit: placed.Fit(len(topic.Partitions)), live: live}
}

// Partitions lists where each hash function that fits the topic puts a key, with Java's first.
func (l KeyLayout) Partitions(key []byte) (partitions []int32) {
	for _, kind := range l.fit.Kinds {
		if choice, hashed := kind.ByKey(key, l.partitions); hashed {
			partitions = append(partitions, choice.Partition)
		}
	}
	return partitions
}

// Holding lists the partitions in which the sample has a value of the key.
func (l KeyLayout) Holding(key []byte) []int32 { return l.live[string(key)] }

// MissedKeyError is a record that would go to a partition where the topic's writers do not put its key.
type MissedKeyError struct {
	// Chosen is where it would go, and Likely where the key is.
	Chosen, Likely partitioner.Choice
	// Unexplained says that the key was seen there, and no hash function tells why. Likely then has only its partition.
	Unexplained bool
	update      bool
}

func (e *MissedKeyError) Error() string {
	what := fmt.Sprintf("the tombstone would go to partition %d and miss its key", e.Chosen.Partition)
	if e.update {
		what = fmt.Sprintf("the record would go to partition %d, where compaction would not replace its key's older value",
			e.Chosen.Partition)
	}
	if e.Unexplained {
		return fmt.Sprintf("%s, which is in partition %d", what, e.Likely.Partition)
	}
	return fmt.Sprintf("%s: the topic's newest keys were placed by %s, as %s does, which puts this key in partition %d",
		what, e.Likely.Kind, e.Likely.Kind.Client(), e.Likely.Partition)
}

// CheckTombstone returns nil unless kind would route a tombstone away from where its key was seen, or from where
// every fitting hash function has it.
func (l KeyLayout) CheckTombstone(kind partitioner.Kind, key []byte) *MissedKeyError {
	chosen, hashed := kind.ByKey(key, l.partitions)
	if !hashed {
		return nil
	}
	if missed := l.checkHash(chosen, key); missed != nil {
		return missed
	}
	if seen := l.Holding(key); len(seen) > 0 && !slices.Contains(seen, chosen.Partition) {
		return &MissedKeyError{Chosen: chosen, Likely: partitioner.Choice{Partition: seen[0]}, Unexplained: true}
	}
	return nil
}

// CheckUpdate is CheckTombstone for a value on a compacted topic. That is an everyday write, so it asks for more evidence.
func (l KeyLayout) CheckUpdate(kind partitioner.Kind, key []byte) *MissedKeyError {
	chosen, hashed := kind.ByKey(key, l.partitions)
	if !hashed {
		return nil
	}
	missed := l.checkHash(chosen, key)
	if missed == nil || !l.fit.Sure && !slices.Contains(l.Holding(key), missed.Likely.Partition) {
		return nil
	}
	missed.update = true
	return missed
}

func (l KeyLayout) checkHash(chosen partitioner.Choice, key []byte) (missed *MissedKeyError) {
	for _, fitting := range l.fit.Kinds {
		likely, hashed := fitting.ByKey(key, l.partitions)
		if !hashed || likely.Partition == chosen.Partition {
			return nil
		}
		if missed == nil {
			missed = &MissedKeyError{Chosen: chosen, Likely: likely}
		}
	}
	return missed
}
