package topics

import (
	"strings"
	"testing"
)

func TestTopicNames(t *testing.T) {
	for name, want := range map[string]bool{
		"a.B_9-": true, "...": true, strings.Repeat("a", 249): true,
		"": false, ".": false, "..": false, "a b": false, "aéa": false, "a\n": false, strings.Repeat("a", 250): false,
	} {
		if isTopicName(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
