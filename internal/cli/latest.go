package cli

import (
	"context"

	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/internal/text/when"
)

const latestHelp = "only the newest record of each key, without deleted keys; filters apply to those"

// confineToLatest reads all keys, and has the scan read only the newest record of each.
func (t *topicScan) confineToLatest(ctx context.Context) error {
	search := records.NewLatestSearch(t.scan, t.filter.KeyOnly())
	keys := topicScan{scan: search.Scan, console: t.console}
	stop := keys.showProgress(func() string { return "finding the newest record of each key" })
	latest, err := search.Find(ctx)
	stop()
	if err != nil {
		return err
	}
	t.noteLatest(t.env, latest)
	latest.Confine(t.scan)
	return nil
}

// findLatestInLog reads all keys of a partition's files.
func findLatestInLog(ctx context.Context, e *env, l *disk.Log, span records.Span, d *decoding) (*records.Latest, error) {
	if err := l.CheckReachesEnd(); err != nil {
		return nil, usageErrorf("--latest: %w", err)
	}
	scan, err := lookUpLog(ctx, e, l, span, false)
	if err != nil {
		return nil, err
	}
	search := records.NewLatestSearch(scan, d.filter.KeyOnly())
	search.EndsEarly = span.To.Kind == when.Offset
	latest, err := search.Find(ctx)
	d.noteLatest(e, latest)
	return &latest, err
}

func (d *decoding) noteLatest(e *env, latest records.Latest) {
	for _, note := range latest.Notes() {
		e.notef("%s", note)
	}
	if d.key != nil && latest.Keys == 0 && latest.Deleted > 0 {
		e.notef("the key is deleted: its newest record is a tombstone")
	}
}
