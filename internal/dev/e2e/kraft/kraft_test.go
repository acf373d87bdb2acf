// Package kraft runs the tests that share a KRaft cluster. They are written in package e2e.
package kraft

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestKRaft(t *testing.T) { e2e.RunShared(t, e2e.KRaft) }
