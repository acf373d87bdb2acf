package kafka_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/kafka"
)

func Example() {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "orders")) // in place of a real cluster
	defer cluster.Close()

	ctx := context.Background()
	client := kafka.NewClient(kafka.Config{Brokers: cluster.ListenAddrs(), ReadOnly: true})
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
	// orders-0 leader 0 ISR [0] end 0
	// orders-1 leader 0 ISR [0] end 0
}
