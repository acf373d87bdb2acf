// Package comparison runs the comparison with kcat in both modes. They are written in package e2e.
package comparison

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestZooKeeper(t *testing.T) { e2e.RunComparison(t, e2e.ZooKeeper) }

func TestKRaft(t *testing.T) { e2e.RunComparison(t, e2e.KRaft) }
