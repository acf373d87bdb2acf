//go:build !race

package record

import (
	"bytes"
	"errors"
	"testing"
)

// The race detector makes these 256 MiB take half a minute, and has nothing to find in them.
func TestInflationStopsAtTheLimit(t *testing.T) {
	for _, codec := range []Codec{Gzip, Zstd} { // their streams can be joined
		mebibyte, err := compress(codec, nil, make([]byte, 1<<20))
		if err != nil {
			t.Fatal(err)
		}
		if _, _, err := decode(new(Decoder), withBody(codec, bytes.Repeat(mebibyte, 4096))); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %v", codec, err)
		}
	}
}
