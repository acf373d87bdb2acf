package disk

import (
	"context"
	"time"

	"kwhere/internal/live"
)

// maxFindingsKept bounds the memory for a badly damaged log.
const maxFindingsKept = 10_000

// Verification is how far a call of [Listing.Verify] has come.
type Verification struct {
	Totals
	// Size is the bytes that there are to check.
	Size     int64
	Findings []Finding
	// Unlisted counts the findings that came after Findings was full.
	Unlisted int
	Took     time.Duration
	Done     bool
}

// PublishVerification runs [Listing.Verify], and publishes its progress ten times a second.
// With records, it also decompresses and parses every record.
func (l Listing) PublishVerification(ctx context.Context, records bool, feed *live.Feed[Verification]) {
	var state Verification
	started, published := time.Now(), time.Time{}
	publish := func(totals Totals) {
		state.Totals, state.Took, published = totals, time.Since(started), time.Now()
		feed.Publish(state, nil)
	}
	usage, _ := Measure(ctx, l.Copies) // it fails only as ctx ends
	for _, u := range usage {
		state.Size += u.Size
	}
	totals, err := l.Verify(ctx, VerifyOptions{
		Records: records,
		Report: func(f Finding) {
			if len(state.Findings) == maxFindingsKept {
				state.Unlisted++
				return
			}
			state.Findings = append(state.Findings, f) // appending leaves the published part as it is
		},
		Progress: func(totals Totals) {
			if time.Since(published) > 100*time.Millisecond {
				publish(totals)
			}
		},
	})
	if err == nil {
		state.Done = true
		publish(totals)
	}
}
