package partitioner

import "fmt"

// Rule is what decided a record's partition.
type Rule uint8

// The rules. The zero value means that no partition was chosen.
const (
	Explicit Rule = iota + 1 // the record named its partition
	KeyHash                  // the key's hash, modulo all partitions
	Turn                     // the topic's counter
	Sticky                   // the partition that keyless records currently stick to
	Random                   // a draw for this record alone
)

// String names the rule in a word or two.
func (r Rule) String() string {
	return [...]string{"not routed", "explicit", "key hash", "in turn", "sticky", "random"}[r]
}

// Choice is a partition with the reason and the arithmetic behind it.
type Choice struct {
	Partition int32
	// Hash is the number that was divided, under [KeyHash].
	Hash uint32
	// Among is how many partitions there were to choose from: all of them under
	// [KeyHash], otherwise the available ones.
	Among int32
	// Turn counts from 1 to Among, under [Turn].
	Turn int32
	Kind Kind
	Rule Rule
	// NoneAvailable says that no partition had a leader, so Among counts them all.
	NoneAvailable bool
}

// String gives the arithmetic, as in "murmur2 501153024 mod 6 = 0" or
// "turn 4 of 5 available".
func (c Choice) String() string {
	among := fmt.Sprintf("%d available", c.Among)
	if c.NoneAvailable {
		among = fmt.Sprintf("all %d, none available", c.Among)
	}
	switch c.Rule {
	case Explicit:
		return fmt.Sprintf("explicit partition %d", c.Partition)
	case KeyHash:
		return fmt.Sprintf("%s %d mod %d = %d", kinds[c.Kind].hash, c.Hash, c.Among, c.Partition)
	case Turn:
		return fmt.Sprintf("turn %d of %s", c.Turn, among)
	case Sticky, Random:
		return fmt.Sprintf("%s, one of %s", c.Rule, among)
	default:
		return c.Rule.String()
	}
}
