package views

import (
	"strings"
	"testing"
)

func TestQuotasAndBrokerSettingsAreEditedOnScreen(t *testing.T) {
	t.Parallel()
	screen, _ := explore(t, stillCluster(t))
	screen.Resize(80, 24)
	golden := func(name string) {
		t.Helper()
		awaitGolden(t, screen, "testdata/frames/80x24/"+name+".txt", func() string { return mask(screen.Screen()) })
	}
	follow(screen, []string{"?orders", ":quorum", "?ZooKeeper keeps its metadata"})
	golden("quorum-refused")
	follow(screen, []string{"]", "?they need KRaft", "]", "?needs Kafka 4.0", "]", "?keeps no eligible"})

	follow(screen, []string{":quotas", "?No quota is set", "N", "=<default>", "tab", "=" + longMember, "tab tab", "=10MB"})
	golden("quota-form")
	follow(screen, []string{"enter", "?none → 10000000", "y", "?Read back", "esc", "?▸ <default>"})
	golden("quotas")
	follow(screen, []string{"e", "=20MB", "enter", "?→ 20000000", "y", "?producer_byte_rate=20000000", "esc", "?19"})
	follow(screen, []string{"D", "?→ none", "y", "?no quota of its own", "esc", "?No quota is set"})

	follow(screen, []string{"3", "?controller 3", "c", "?broker 1", "C", "=log.retention.bytes", "tab", "=1000000", "enter", "?for good"})
	golden("broker-config-plan")
	follow(screen, []string{"y", "?Read back from 1 broker", "esc", "?* log.retention.bytes"})
	follow(screen, []string{"C", "=ssl.key.password", "tab", "=hunter22"})
	if strings.Contains(screen.Screen(), "hunter22") {
		t.Errorf("a password is shown:\n%s", screen.Screen())
	}
	follow(screen, []string{"esc", ":defaults", "?Nothing is set dynamically"})
}
