package producer_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/kafka"
	"kwhere/kafka/producer"
)

func Example() {
	cluster := kfake.MustCluster(kfake.SeedTopics(6, "orders"))
	defer cluster.Close()
	client := kafka.NewClient(kafka.Config{Brokers: cluster.ListenAddrs()})
	defer client.Close()

	p, err := producer.New(client, producer.DefaultConfig(), producer.Hooks{
		Record: func(r producer.Result) { fmt.Printf("%s: %s at offset %d\n", r.Choice, r.Status, r.Offset) },
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if _, err := p.Send(ctx, producer.Record{Topic: "orders", Key: []byte("order-42"), Value: []byte("paid")}); err != nil {
		log.Fatal(err)
	}
	if err := p.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: murmur2 501153024 mod 6 = 0: acked at offset 0
}

func ExampleReplay() {
	var arrivals []producer.Arrival
	for ms := range int64(100) {
		arrivals = append(arrivals, producer.Arrival{At: time.UnixMilli(10 * ms), ValueBytes: 100})
	}
	arrivals[99].ValueBytes = 20000
	for _, linger := range []time.Duration{0, 45 * time.Millisecond} {
		o := producer.Replay(arrivals, producer.ReplayOptions{BatchSize: 16384, Linger: linger})
		fmt.Printf("linger %s: %d batches, delay %s on average and %s at most, %d oversized\n",
			linger, len(o.Batches), o.MeanDelay, o.MaxDelay, o.Oversized)
	}
	// Output:
	// linger 0s: 100 batches, delay 0s on average and 0s at most, 1 oversized
	// linger 45ms: 21 batches, delay 25.2ms on average and 45ms at most, 1 oversized
}
