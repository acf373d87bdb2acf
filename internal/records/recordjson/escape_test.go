package recordjson

import (
	"bytes"
	"testing"

	"kwhere/internal/serde/jsontext"
)

func TestEveryPairOfBytesIsEscapedAsEachIsAlone(t *testing.T) {
	for both := range 1 << 16 {
		text := bytes.Repeat([]byte{byte(both), byte(both >> 8)}, 9)
		var want []byte
		for i := range text {
			quoted := jsontext.AppendString(nil, text[i:i+1])
			want = append(want, quoted[1:len(quoted)-1]...)
		}
		if got := appendEscaped(make([]byte, 0, 8<<10), text); !bytes.Equal(got, want) {
			t.Fatalf("%q became %q, not %q", text, got, want)
		}
	}
}
