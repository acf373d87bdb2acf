package apache

import (
	"errors"
	"testing"
)

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]string{"3.9": "3.9.2", "4.4": "4.4.0", "3.9.0": "3.9.0", "2.0": "2.0.1"} {
		if got, err := parseVersion(text); err != nil || got.String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "4", "latest", "1.1.1", "3.9.", "../3.9", "3.9\n"} {
		if _, err := parseVersion(text); !errors.Is(err, ErrVersion) {
			t.Errorf("%q gives %v, want an ErrVersion", text, err)
		}
	}
}
