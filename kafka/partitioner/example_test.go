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

func ExampleRouter() {
	router := partitioner.NewRouter(partitioner.RoundRobin, 0)
	topic := partitioner.Layout{Partitions: 3, Available: []int32{0, 2}}
	for range 3 {
		choice := router.Next(nil, topic)
		fmt.Println(choice, "→", choice.Partition)
	}
	// Output:
	// turn 1 of 2 available → 0
	// turn 2 of 2 available → 2
	// turn 1 of 2 available → 0
}
