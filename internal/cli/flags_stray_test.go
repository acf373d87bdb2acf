package cli

import (
	"strings"
	"testing"
)

func TestASecretThatASpaceSplitsFromItsSettingIsNotRepeated(t *testing.T) {
	o := run(t, "", "brokers", "config", "1", "--set", "ssl.key.password", "hunter2").expect(t, exitUsage, "write --set name=value")
	if strings.Contains(o.stderr, "hunter2") {
		t.Error(o.stderr)
	}
}

func TestASecretInTheWrongPlaceIsNotRepeated(t *testing.T) {
	t.Parallel()
	brokers := simulate(t).Brokers[0]
	for _, line := range []string{"brokers config 1", "brokers config 1 --unset", "topics"} {
		o := run(t, "", strings.Fields("-b "+brokers+" "+line+" ssl.key.password=hunter2")...).expect(t, exitUsage, "ssl.key.password")
		if strings.Contains(o.stderr, "hunter2") {
			t.Error(o.stderr)
		}
	}
}
