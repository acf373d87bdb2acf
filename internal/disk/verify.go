package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"kwhere/logreader"
)

// Finding is something wrong or unusual in a copy.
type Finding struct {
	*logreader.Finding
	// Copy is zero if the finding is about a log directory or its checkpoint files.
	Copy Copy
	// Segment is nil if the finding is about no segment.
	Segment *logreader.Segment
}

// VerifyOptions says how far Verify goes, and where its findings go.
type VerifyOptions struct {
	// Records also decompresses and parses every record.
	Records bool
	Report  func(Finding)
	// Progress, if set, is called after each batch.
	Progress func(Totals)
}

// Totals is how much Verify has checked.
type Totals struct {
	logreader.Totals
	// Skipped counts the directories that await deletion.
	Skipped int
}

// Only is a listing of one copy.
func Only(c Copy) Listing { return Listing{Dirs: []*logreader.Dir{c.Dir}, Copies: []Copy{c}} }

// Verify checks every copy's batches and indexes, and that no segment is missing. Of whole log directories it also
// checks the checkpoint files, and skips the directories that await deletion. It fails only as ctx ends.
func (l Listing) Verify(ctx context.Context, options VerifyOptions) (Totals, error) {
	v := verifier{VerifyOptions: options}
	if l.Whole {
		for _, problem := range l.Problems {
			f := &logreader.Finding{Kind: logreader.Unreadable, Path: problem.Path, LastGoodOffset: -1, Detail: problem.Error()}
			v.report(Finding{Finding: f})
		}
	}
	for _, c := range l.Copies {
		if l.Whole && c.State == logreader.Deleted {
			v.totals.Skipped++
			continue
		}
		if err := v.verify(ctx, c); err != nil {
			return v.totals, err
		}
	}
	return v.totals, nil
}

type verifier struct {
	VerifyOptions
	totals Totals
}

func (v *verifier) report(f Finding) {
	if f.Damage() {
		v.totals.Damaged++
	}
	v.Report(f)
}

func (v *verifier) verify(ctx context.Context, c Copy) error {
	log, err := c.Open(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		v.report(Finding{Finding: c.unopened(err), Copy: c})
		return nil
	}
	before := v.totals
	count := func(t logreader.Totals) {
		v.totals.Segments, v.totals.Batches, v.totals.Bytes = before.Segments+t.Segments, before.Batches+t.Batches, before.Bytes+t.Bytes
		if v.Progress != nil {
			v.Progress(v.totals)
		}
	}
	report := func(f *logreader.Finding) { v.report(Finding{Finding: f, Copy: c, Segment: log.SegmentOf(f.Path)}) }
	totals, err := log.Verify(ctx, logreader.VerifyOptions{Records: v.Records, Report: report, Progress: count})
	count(totals)
	if err != nil {
		return err
	}
	gaps, err := log.Gaps(ctx, 0, math.MaxInt64)
	for _, gap := range gaps {
		report(gap.Finding())
	}
	return err
}

// unopened says what it means that a copy's segments could not be listed.
func (c Copy) unopened(err error) *logreader.Finding {
	f := &logreader.Finding{Kind: logreader.Unreadable, Path: c.Path, LastGoodOffset: -1, Detail: err.Error()}
	switch reached := max(c.HighWatermark, c.RecoveryPoint); {
	case errors.Is(err, fs.ErrNotExist) && isGone(c.Path):
		f.Kind, f.Detail = logreader.Vanished, "it was deleted before it could be read"
	case errors.Is(err, logreader.ErrNoSegments) && reached > max(c.LogStartOffset, 0):
		f.Kind = logreader.MissingOffsets
		f.Detail = fmt.Sprintf("the directory has no segments, but the broker's checkpoints say that it reached offset %d", reached)
	case errors.Is(err, logreader.ErrNoSegments):
		f.Kind, f.Detail = logreader.EmptyDir, "the directory has no segments; a broker creates the first when it loads the partition"
	}
	return f
}

// isGone tells a deleted path from a link that leads nowhere, or a directory with such a link in it.
func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// MerelyEmpty reports that an error of [Copy.Open] is for a directory that has no segments and need not have any.
func (c Copy) MerelyEmpty(err error) bool {
	return err != nil && c.unopened(err).Kind == logreader.EmptyDir
}
