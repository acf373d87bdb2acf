package kafka_test

import (
	"context"
	"fmt"
	"log"

	"kwhere/internal/demo/sim"
	"kwhere/kafka"
)

func Example() {
	cluster, err := sim.Start(sim.Options{})
	if err == nil {
		defer func() { _ = cluster.Close() }()
		err = cluster.CreateTopic("orders", 2, nil)
	}
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	client := kafka.NewClient(kafka.Config{Brokers: cluster.Brokers, ReadOnly: true})
	defer client.Close()
	topic, err := client.Topic(ctx, "orders")
	if err != nil {
		log.Fatal(err)
	}
	ends, err := client.EndOffsets(ctx, topic.Partitions)
	if err != nil {
		log.Print("some offsets are missing: ", err)
	}
	for _, p := range topic.Partitions {
		fmt.Println(p.TopicPartition, "leader", p.Leader, "ISR", p.ISR, "end", ends[p.TopicPartition])
	}
	// Output:
	// orders-0 leader 1 ISR [1 2 3] end 0
	// orders-1 leader 2 ISR [2 3 1] end 0
}
