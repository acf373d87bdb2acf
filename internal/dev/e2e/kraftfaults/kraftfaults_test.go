// Package kraftfaults runs the tests that break a KRaft cluster. They are written in package e2e.
package kraftfaults

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestKRaft(t *testing.T) { e2e.RunFaults(t, e2e.KRaft) }
