// Package secured runs the tests of TLS, SASL and ACLs. They are written in package e2e.
package secured

import (
	"testing"

	"kwhere/internal/dev/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestSecured(t *testing.T) { e2e.RunSecured(t) }
