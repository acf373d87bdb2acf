// Package zookeeperfaults runs the tests that break a cluster with ZooKeeper. They are written in package e2e.
package zookeeperfaults

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestZooKeeper(t *testing.T) { e2e.RunFaults(t, e2e.ZooKeeper) }
