// Package journeys follows records through real applications. The tests are written in package e2e.
package journeys

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestZooKeeper(t *testing.T) { e2e.RunJourneys(t, e2e.ZooKeeper) }

func TestKRaft(t *testing.T) { e2e.RunJourneys(t, e2e.KRaft) }
