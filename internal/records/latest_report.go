package records

import (
	"context"
	"time"

	"kwhere/internal/text/when"
)

// LatestReport is a search for the newest records, for a screen. Latest is set once it is done without an error.
type LatestReport struct {
	Latest
	// At is when the end of the source was looked up.
	At       time.Time
	Progress Progress
	Done     bool
	Err      error
}

// FindLatest reads all committed keys of a source, and reports as it goes.
func FindLatest(ctx context.Context, source Source, publish func(LatestReport)) {
	report, scan := LatestReport{At: time.Now(), Done: true}, &Scan{Source: source}
	_, report.Err = scan.LookUp(ctx, Span{To: when.Position{Kind: when.Latest}})
	if report.Err == nil {
		search := NewLatestSearch(scan, nil)
		search.Scan.ReportDuring(func() { report.Latest, report.Err = search.Find(ctx) },
			func(p Progress) { publish(LatestReport{Progress: p}) })
	}
	publish(report)
}
