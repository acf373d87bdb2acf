package human

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Count(999), "999"}, {Count(1204), "1,204"}, {Count(-123456), "-123,456"},
		{Count(int64(9007199254740993)), "9,007,199,254,740,993"},
		{Plural(1, "batch"), "1 batch"}, {Plural(2, "batch"), "2 batches"},
		{Plural(0, "key"), "0 keys"}, {Plural(1000, "entry"), "1,000 entries"},
		{Bytes(78), "78 B"}, {Bytes(16384), "16 KiB"}, {Bytes(10342), "10.1 KiB"},
		{Bytes(32 << 20), "32 MiB"}, {Bytes(100<<30 - 1), "100 GiB"},
		{Duration(4 * time.Millisecond), "4 ms"}, {Duration(time.Second), "1.0 s"}, {Duration(112 * time.Second), "112 s"},
		{Duration(5 * time.Minute), "5 min"}, {Duration(144 * time.Hour), "6 d"},
		{Rate(0), "0/s"}, {Rate(0.42), "0.4/s"}, {Rate(1203.6), "1,204/s"}, {IDs([]int32{2, 3, 1}), "2 3 1"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
