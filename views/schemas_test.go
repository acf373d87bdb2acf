package views

import (
	"os"
	"path/filepath"
	"testing"

	"kwhere/internal/serde/registrytest"
)

func TestSchemasAreBrowsedCheckedAndRegistered(t *testing.T) {
	t.Parallel()
	settings, registry := stillCluster(t), registrytest.Orders(t)
	settings.Registry.URL = registry.URL
	screen, _ := explore(t, settings)
	screen.Resize(80, 24)
	follow(screen, []string{"?orders", ":orders", "V", "?1 subject", "enter", "?BACKWARD_TRANSITIVE"})
	awaitGolden(t, screen, "testdata/frames/80x24/schemas.txt", func() string { return mask(screen.Screen()) })
	follow(screen, []string{"G", "= ", "g", "==", "?From version 1 to 4"})
	awaitGolden(t, screen, "testdata/frames/80x24/schemas-difference.txt", func() string { return mask(screen.Screen()) })

	path := filepath.Join(t.TempDir(), "order.avsc")
	check(t, os.WriteFile(path, []byte(`{"type":"record","name":"Order","fields":[{"name":"legacy","type":"long"}]}`), 0o600))
	follow(screen, []string{"esc c", "=" + path, "enter", "?the field legacy has no default"})
	check(t, os.WriteFile(path, []byte(`{"type":"record","name":"Order","fields":[]}`), 0o600))
	follow(screen, []string{"esc N", "=" + path, "enter", "?on cluster"})
	if n := len(registry.Schemas()); n != 4 {
		t.Errorf("before the user agreed, the registry has %d schemas", n)
	}
	follow(screen, []string{"y", "?now has version 5"})
}
