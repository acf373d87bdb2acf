package record

import (
	"bytes"
	"errors"
	"runtime/debug"
	"slices"
	"testing"
)

func TestInflationStopsAtTheLimit(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes these 256 MiB take half a minute; .ci/run runs this without it")
	}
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
