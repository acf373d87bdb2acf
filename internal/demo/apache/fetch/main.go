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
		release, err := apache.Install(context.Background(), version, nil)
		if err == nil {
			_, err = release.ApplicationClassPath(context.Background())
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
