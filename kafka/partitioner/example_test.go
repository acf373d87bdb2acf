package partitioner_test

import (
	"fmt"

	"kwhere/kafka/partitioner"
)

func Example() {
	key := []byte("order-42")
	choice, _ := partitioner.Murmur2.ByKey(key, 6)
	fmt.Println(choice)
	for _, other := range partitioner.Murmur2.Others(key, 6) {
		fmt.Println(other.Kind.Client(), "would pick", other.Partition)
	}
	// Output:
	// murmur2 501153024 mod 6 = 0
	// librdkafka would pick 4
	// sarama would pick 2
}
