package partitioner

import (
	"encoding/binary"
	"hash/crc32"
	"math"
)

// Hash returns the non-negative number that k divides by the partition count.
// It reports false where the key does not decide: for a nil key, for the empty
// key under [CRC32], and always under [RoundRobin].
func (k Kind) Hash(key []byte) (uint32, bool) {
	switch {
	case key == nil, k == RoundRobin:
		return 0, false
	case k == CRC32:
		return crc32.ChecksumIEEE(key), len(key) > 0
	case k == FNV1a:
		// sarama takes the remainder of the signed hash and then drops its sign.
		hash := fnv1a(key)
		if int32(hash) < 0 {
			hash = -hash
		}
		return hash, true
	default:
		// Java clears the sign bit, which is not the absolute value.
		return murmur2(key) & math.MaxInt32, true
	}
}

// murmur2 is 32-bit MurmurHash2 with Kafka's seed.
func murmur2(data []byte) uint32 {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (word^word>>24)*m
	}
	if len(data) > 0 {
		for i, b := range data {
			h ^= uint32(b) << (8 * i)
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

// fnv1a is hash/fnv's New32a without its allocation.
func fnv1a(data []byte) uint32 {
	const offset, prime = 2166136261, 16777619
	h := uint32(offset)
	for _, b := range data {
		h = (h ^ uint32(b)) * prime
	}
	return h
}
