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
