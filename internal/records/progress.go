package records

import (
	"fmt"
	"sync/atomic"
	"time"

	"kwhere/internal/text/human"
)

type counters struct {
	offsets, bytes atomic.Int64
}

func (c *counters) add(offsets, bytes int64) {
	if c != nil {
		c.offsets.Add(offsets)
		c.bytes.Add(bytes)
	}
}

// Progress is how far a scan has come.
type Progress struct {
	Offsets, Total, Bytes int64
	Elapsed               time.Duration
}

// Progress may be called while the scan runs.
func (s *Scan) Progress(since time.Time) Progress {
	return Progress{Offsets: s.offsets.Load(), Total: s.Bounds.Offsets(), Bytes: s.bytes.Load(), Elapsed: time.Since(since)}
}

// Share is from 0 to 1.
func (p Progress) Share() float64 {
	if p.Total == 0 {
		return 0
	}
	return min(float64(p.Offsets)/float64(p.Total), 1)
}

// String is as in "42% · 310,000/s · 88 MiB/s · 14 s left".
func (p Progress) String() string {
	text := fmt.Sprintf("%d%%", int(100*p.Share()))
	if p.Offsets == 0 || p.Elapsed <= 0 {
		return text
	}
	seconds := p.Elapsed.Seconds()
	left := time.Duration(float64(p.Elapsed) * (1/p.Share() - 1))
	return fmt.Sprintf("%s · %s · %s/s · %s left", text, human.Rate(float64(p.Offsets)/seconds),
		human.Bytes(int64(float64(p.Bytes)/seconds)), human.Duration(left))
}
