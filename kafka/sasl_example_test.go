package kafka_test

import (
	"crypto/tls"
	"fmt"

	"kwhere/kafka"
)

func ExampleSASL() {
	config := kafka.Config{
		Brokers: []string{"localhost:9093"},
		TLS:     new(tls.Config),
		SASL:    kafka.ScramSHA512("alice", "her password"),
	}
	fmt.Println(config.SASL)
	// Output: SCRAM-SHA-512
}
