package configfile

import (
	"os"
	"slices"
	"testing"
)

func TestKnownBrokersKeepTheirFormat(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	const version1 = `{"version":1,"cluster":"prod","zookeeper":"z:2181/kafka","brokers":["a:9092"]}` + "\n"
	const newer = `{"version":2,"brokers":["b:9092"]}`
	path := knownBrokersPath("prod", "z:2181/kafka")
	saveAndExpect := func(want string) {
		t.Helper()
		err := SaveKnownBrokers("prod", "z:2181/kafka", []string{"a:9092"})
		if text, _ := os.ReadFile(path); err != nil || string(text) != want {
			t.Fatalf("the file holds %s: %v", text, err)
		}
	}
	saveAndExpect(version1)
	if got := KnownBrokers("prod", "z:2181/kafka"); !slices.Equal(got, []string{"a:9092"}) {
		t.Errorf("read back %v", got)
	}
	if got := KnownBrokers("prod", "z:2181/other"); got != nil {
		t.Errorf("an entry whose ZooKeeper has changed has %v", got)
	}
	if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	saveAndExpect(newer)
}
