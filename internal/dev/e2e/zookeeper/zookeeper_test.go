// Package zookeeper runs the tests that share a cluster with ZooKeeper. They are written in package e2e.
package zookeeper

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestZooKeeper(t *testing.T) { e2e.RunShared(t, e2e.ZooKeeper) }
