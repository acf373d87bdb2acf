package kafka_test

import (
	"context"
	"fmt"
	"log"

	"kwhere/kafka"
)

func ExampleReader_Records() {
	client := kafka.NewClient(kafka.Config{Brokers: []string{"localhost:9092"}})
	defer client.Close()

	whole := kafka.Range{TopicPartition: kafka.TopicPartition{Topic: "orders"}, From: kafka.FromStart, To: kafka.NoEnd}
	for r, err := range client.NewReader([]kafka.Range{whole}, kafka.ReadOptions{}).Records(context.Background()) {
		if err != nil {
			log.Print(err) // names the offsets that were passed over
			continue
		}
		fmt.Printf("%d %s=%s, in a batch of %d bytes\n", r.Offset, r.Key, r.Value, r.Batch.Size)
	}
}
