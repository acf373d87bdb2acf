// Command fetch puts the jars of the Kafka versions that the tests use into the cache.
package main

import (
	"context"
	"fmt"
	"os"

	"kwhere/internal/demo/apache"
)

func main() {
	for _, version := range []string{apache.ZooKeeperVersion, apache.KRaftVersion} {
		if _, err := apache.Install(context.Background(), version, nil); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
