// Package partitioner chooses a record's partition the way the common Kafka
// clients do, and says why.
//
// Routing by key is pure: see [Kind.ByKey]. Routing without a key depends on
// what was sent before, so it is left to package producer.
// A nil key is no key; an empty key is a key.
package partitioner

import (
	"fmt"
	"strings"
)

// Kind is one client's way to route records. The zero value is [Murmur2].
type Kind uint8

// The partitioners. The three murmur2 kinds differ only for keyless records.
const (
	Murmur2        Kind = iota // keyless: in turn over the available partitions
	Murmur2Sticky              // keyless: one partition until it needs a new batch
	Murmur2Uniform             // keyless: one partition for batch.size bytes; short queues are preferred
	CRC32                      // keyless, and the empty key: random
	FNV1a                      // keyless: random
	RoundRobin                 // every record in turn, whatever its key
)

var kinds = [...]struct{ name, hash, client, asIn string }{
	Murmur2:        {"murmur2", "murmur2", "Java", "Java to 2.3"},
	Murmur2Sticky:  {"murmur2-sticky", "murmur2", "Java", "Java 2.4 to 3.2"},
	Murmur2Uniform: {"murmur2-uniform", "murmur2", "Java", "Java from 3.3"},
	CRC32:          {"crc32", "crc32", "librdkafka", "librdkafka, kcat"},
	FNV1a:          {"fnv1a", "fnv1a", "sarama", "sarama"},
	RoundRobin:     {"round-robin", "", "Java", "Java's RoundRobinPartitioner"},
}

// Kinds lists every partitioner, the default first.
func Kinds() []Kind {
	return []Kind{Murmur2, Murmur2Sticky, Murmur2Uniform, CRC32, FNV1a, RoundRobin}
}

// Hashing lists one partitioner for each hash function. Those that share a function route keyed records alike.
func Hashing() []Kind { return []Kind{Murmur2, CRC32, FNV1a} }

// Parse returns the partitioner with the given name, in any case.
func Parse(name string) (Kind, error) {
	var names []string
	for _, k := range Kinds() {
		if strings.EqualFold(strings.TrimSpace(name), k.String()) {
			return k, nil
		}
		names = append(names, k.String())
	}
	return 0, fmt.Errorf("unknown partitioner %q: use one of %s", name, strings.Join(names, ", "))
}

// String returns the name that [Parse] takes.
func (k Kind) String() string { return kinds[k].name }

// Client names the client that routes this way, in one word.
func (k Kind) Client() string { return kinds[k].client }

// AsIn names the clients and releases whose default this is.
func (k Kind) AsIn() string { return kinds[k].asIn }

// ByKey returns where key goes in a topic with that many partitions, with or
// without leaders. It reports false if the key does not decide: see [Kind.Hash].
func (k Kind) ByKey(key []byte, partitions int) (Choice, bool) {
	hash, ok := k.Hash(key)
	if !ok || partitions < 1 {
		return Choice{}, false
	}
	return Choice{
		Partition: int32(hash % uint32(partitions)),
		Kind:      k,
		Rule:      KeyHash,
		Hash:      hash,
		Among:     int32(partitions),
	}, true
}

// Others returns where the clients that hash differently from k would put key.
// A client that would pick at random is left out.
func (k Kind) Others(key []byte, partitions int) []Choice {
	var choices []Choice
	for _, other := range Hashing() {
		if c, ok := other.ByKey(key, partitions); ok && kinds[other].hash != kinds[k].hash {
			choices = append(choices, c)
		}
	}
	return choices
}
