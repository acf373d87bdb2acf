package zkmeta_test

import (
	"context"
	"fmt"
	"log"

	"kwhere/zkmeta"
)

func Example() {
	client, err := zkmeta.Open(zkmeta.Config{Connect: "localhost:2181/kafka"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	topology, err := client.Topology(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, broker := range topology.Brokers {
		fmt.Println("broker", broker.ID, "at", broker.Endpoints[0].Addr())
	}
	for _, topic := range topology.Topics {
		fmt.Println(topic.Name, "on", topic.Partitions[0].Replicas)
	}
}
