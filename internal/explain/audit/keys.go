package audit

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/explain/evidence"
)

// Key is a key that stands out.
type Key struct {
	// Bytes are only the start of a Truncated key.
	Bytes     []byte
	Truncated bool
	// Sampled counts its records in the sample. Share is of the topic's records.
	Sampled    int64
	Share      float64
	Partitions []int32
	// Cause says how it came to each partition: "3 by murmur2 mod 6, 5 by crc32 mod 6".
	Cause string
}

func (k Key) String() string { return evidence.Key(k.Bytes) }

func (r *Report) describe(key *keyTally, records float64) Key {
	const maxCauses = 4
	k := Key{Bytes: []byte(key.key), Truncated: key.keyBytes > len(key.key), Sampled: key.sampled, Share: ratio(key.records, records)}
	for _, p := range key.partitions {
		k.Partitions = append(k.Partitions, p.partition)
	}
	slices.Sort(k.Partitions)
	var causes []string
	for _, partition := range k.Partitions[:min(len(k.Partitions), maxCauses)] {
		causes = append(causes, fmt.Sprint(partition, " ", r.cause(key, partition)))
	}
	k.Cause = strings.Join(causes, ", ")
	if len(k.Partitions) > maxCauses {
		k.Cause = fmt.Sprintf("spread over %d partitions, whatever its hash", len(k.Partitions))
	}
	return k
}

func (r *Report) cause(key *keyTally, partition int32) string {
	partitions := len(r.Loads)
	switch route, fits := r.routeOf(key, partition); {
	case fits && route.Partitions == partitions:
		return "by " + route.Partitioner().String()
	case fits && route.Partitions == 1:
		return "whatever its hash"
	case fits:
		return "by " + route.String()
	}
	for hash, kind := range hashing {
		if partitions > 1 && (Route{hash: hash, Partitions: partitions}).fits(key, partition) {
			return "perhaps by " + kind.String()
		}
	}
	return "unexplained"
}

func (r *Report) splitKeys(records float64) (split []Key) {
	for _, key := range r.keys {
		if len(key.partitions) > 1 {
			split = append(split, r.describe(key, records))
		}
	}
	return split
}

// hotKeys returns the keys that have a large share of a partition's records, and several times the share of
// the other keys. Sixteen equal keys have 6% each, and none is hot.
func (r *Report) hotKeys(t *tally) (hot []Key) {
	const minRecords, minRatioToOthers = 20, 4
	minShare := min(0.1, max(0.5/float64(len(r.Loads)), 0.01))
	distinct := float64(r.Keys * r.KeysOneIn)
	for _, key := range t.keys.all() {
		usual := ratio(t.keys.records-key.records, distinct-1)
		if key.records < minShare*t.records || key.records < minRatioToOthers*usual {
			break
		}
		if key.sampled >= minRecords {
			hot = append(hot, r.describe(key, t.records))
		}
	}
	return hot
}

// FlaggedKey is a key that is hot, split over partitions, or both.
type FlaggedKey struct {
	Key
	hot bool
}

// Problem is "hot", "split" or "hot, split".
func (k FlaggedKey) Problem() string {
	switch {
	case k.hot && len(k.Partitions) > 1:
		return "hot, split"
	case k.hot:
		return "hot"
	}
	return "split"
}

// FlaggedKeys lists the hot keys, and then the split keys that are not hot.
func (r *Report) FlaggedKeys() (keys []FlaggedKey) {
	hot := map[string]bool{}
	for _, key := range r.Hot {
		keys = append(keys, FlaggedKey{key, true})
		hot[string(key.Bytes)] = true
	}
	for _, key := range r.Split {
		if !hot[string(key.Bytes)] {
			keys = append(keys, FlaggedKey{key, false})
		}
	}
	return keys
}
