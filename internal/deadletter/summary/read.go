package summary

import (
	"context"
	"errors"

	"kwhere/internal/records"
	"kwhere/internal/text/when"
)

// Report is a topic's summary as far as it has been read.
type Report struct {
	Summary
	// Bounds are the offsets that it is about.
	Bounds   records.Bounds
	Progress records.Progress
	Done     bool
	// Unread is set with Done, and says what the counts lack.
	Unread error
}

// Read tallies all of a browser's source, and reports as it goes and at its end. It fails if there is nothing to report.
func Read(ctx context.Context, browser records.Browser, publish func(Report)) error {
	scan := &records.Scan{Source: browser.Source}
	if _, err := scan.LookUp(ctx, records.Span{To: when.Position{Kind: when.Latest}}); err != nil {
		return err
	}
	bounds, tally := scan.Bounds, NewTally(ctx, &browser)
	var err error
	scan.ReportDuring(func() { err = scan.Run(ctx, func() records.Sink { return tally }) }, func(p records.Progress) {
		publish(Report{Summary: tally.Summary(), Bounds: bounds, Progress: p})
	})
	if errors.Is(err, context.Canceled) { // the coverage names what is left
		err = nil
	}
	publish(Report{Summary: tally.Summary(), Bounds: bounds, Done: true, Unread: errors.Join(err, scan.Coverage.Verdict().Err())})
	return nil
}
