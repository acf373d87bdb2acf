package zkmeta_test

import (
	"context"
	"fmt"
	"log"

	"kwhere/internal/demo/zkserver"
	"kwhere/zkmeta"
)

func Example() {
	server, err := zkserver.Start() // in place of a real ZooKeeper
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	server.Set("/kafka/brokers/ids/1", []byte(`{"version":2,"endpoints":["PLAINTEXT://kafka-1:9092"]}`))
	server.Set("/kafka/brokers/topics/orders", []byte(`{"version":1,"partitions":{"0":[1]}}`))

	client, err := zkmeta.Open(zkmeta.Config{Connect: server.Addr() + "/kafka"})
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
	// Output:
	// broker 1 at kafka-1:9092
	// orders on [1]
}
