package disk

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/disk"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
)

// walkGoal is what a walk looks for, and how.
type walkGoal struct {
	when.Position
	// scan does without the indexes, for comparison.
	scan bool
}

func walkToOffset(offset int64) walkGoal {
	return walkGoal{Position: when.Position{Kind: when.Offset, Offset: offset}}
}

// walkResult is a lookup with what it takes to draw each step.
type walkResult struct {
	disk.Lookup
	log   openedLog
	steps []walkStep
}

type walkStep struct {
	logreader.Step
	segment *logreader.Segment
	// summary is the result in a few words.
	summary string
	place   fileMap
	// evidence and dump are what the step saw. They are read after the lookup, and not counted in it.
	evidence []ui.Text
	dump     fieldDump
}

func walkLog(ctx context.Context, c disk.Copy, goal walkGoal) (w walkResult, err error) {
	w.log, err = openLog(ctx, c)
	if err != nil {
		return w, err
	}
	query, err := w.log.Query(ctx, goal.Position)
	if err != nil {
		return w, err
	}
	query.Scan = goal.scan
	w.Lookup, err = w.log.Lookup(ctx, query)
	if err != nil {
		return w, err
	}
	for i := range w.Steps {
		w.steps = append(w.steps, w.illustrate(ctx, i))
	}
	return w, nil
}

// illustrate reads what the i-th step of the lookup saw, for the map and the pane of detail.
func (w walkResult) illustrate(ctx context.Context, i int) walkStep {
	step := walkStep{Step: w.Steps[i], segment: w.log.SegmentOf(w.Steps[i].Path)}
	if step.segment == nil { // a marker beyond the one segment that was given
		step.summary = string(w.Record.Batch.Outcome)
		return step
	}
	size := max(step.segment.Size, step.End)
	step.place = fileMap{size: size, left: "byte 0", right: human.Bytes(size)}
	switch step.Kind {
	case logreader.StepSkip, logreader.StepSegment:
		w.showSegments(&step)
	case logreader.StepIndex, logreader.StepTimeIndex, logreader.StepFallback:
		step.showIndex()
	case logreader.StepScan:
		w.showScan(ctx, &step, i+1 < len(w.Steps) && w.Steps[i+1].Kind == logreader.StepRecord)
	case logreader.StepRecord:
		step.summary, step.dump = fmt.Sprintf("offset %d, byte %d", w.Record.Offset, step.Start), batchDump(w.Record.Batch)
		step.place.point(step.Start, step.End, themes.Good, "byte %d", step.Start)
	case logreader.StepTransaction:
		w.showMarker(ctx, &step)
	}
	return step
}

// showSegments maps the whole log, each segment as wide as any other.
func (w walkResult) showSegments(step *walkStep) {
	const unit, maxBorders, neighbours = 1000, 12, 2
	segments := w.log.Segments
	at := slices.Index(segments, step.segment)
	step.place = fileMap{size: int64(len(segments)) * unit, left: fmt.Sprint("offset ", w.log.StartOffset()),
		right: human.Plural(len(segments), "segment")}
	if step.Kind == logreader.StepSkip {
		step.summary = "earlier segments"
		step.place.marks = []fileMark{{0, int64(at+1) * unit, passedGlyph, themes.Dim}}
	} else {
		step.summary = shortFileName(step.Path)
		step.place.point(int64(at)*unit, int64(at+1)*unit, themes.Accent, "from offset %d", step.segment.BaseOffset)
	}
	for i := 1; i < len(segments) && len(segments) <= maxBorders; i++ {
		step.place.marks = slices.Insert(step.place.marks, 0, fileMark{int64(i) * unit, int64(i) * unit, borderGlyph, themes.Dim})
	}
	for i := max(at-neighbours, 0); i <= min(at+neighbours, len(segments)-1); i++ {
		line := ui.Cat(segmentName(segments[i].Name(), themes.Plain), ui.Plain(human.Bytes(segments[i].Size)).Right(11))
		switch {
		case step.Kind == logreader.StepSkip && i <= at:
			line = ui.Cat(line, ui.Dim("  all too early"))
		case i == at:
			line = ui.Cat(line, ui.Accent("  ← this one"))
		}
		step.evidence = append(step.evidence, line)
	}
}

// showIndex replays the binary search.
func (s *walkStep) showIndex() {
	s.summary, s.place = "no index: full scan", fileMap{}
	which := indexKindOf(s.Path)
	if which < 0 {
		return
	}
	kind := indexKinds[which]
	_, total, err := kind.Read(s.segment, 0, 0)
	if err != nil {
		return
	}
	s.summary, s.place = "no entry → byte 0", fileMap{size: total, left: "entry 0", right: human.Plural(total, "entry")}
	var chosen *disk.IndexEntry
	for _, probe := range s.Probes {
		entries, _, _ := kind.Read(s.segment, int64(probe), 1) // an entry that is gone by now is left out
		for _, e := range entries {
			s.place.marks = append(s.place.marks, fileMark{e.Number, e.Number, probeGlyph, themes.Dim})
			s.evidence = append(s.evidence, s.probeLine(e, total))
			if probe == s.Entry {
				chosen = &e
			}
		}
	}
	if chosen != nil {
		s.showEntry(*chosen)
	}
	if s.Kind == logreader.StepFallback {
		s.summary = "bad index: full scan"
	}
}

func (s *walkStep) probeLine(e disk.IndexEntry, total int64) ui.Text {
	says := fmt.Sprint("offset ", e.Offset)
	if !e.HasPosition {
		says = timeText(e.Timestamp)
	}
	verdict := ui.Dim("too far: look before it")
	switch {
	case e.Number == int64(s.Entry):
		verdict = ui.Accent("← the last that fits")
	case e.Number < int64(s.Entry):
		verdict = ui.Dim("fits: look after it")
	}
	return ui.Cat(ui.Dim(probeGlyph+" entry "), numberCell(e.Number).Right(len(fmt.Sprint(total))), ui.Space(2),
		ui.Plain(says).Fit(max(len(says), 18)+2), verdict)
}

func (s *walkStep) showEntry(e disk.IndexEntry) {
	role := themes.Accent
	if s.Kind == logreader.StepFallback {
		role = themes.Warning
	}
	s.place.point(e.Number, e.Number+1, role, "entry %d", e.Number)
	offset := byteField{4, "offset", fmt.Sprintf("%d + %d = %d", s.segment.BaseOffset, e.Offset-s.segment.BaseOffset, e.Offset)}
	fields := []byteField{offset, {4, "byte in the log", fmt.Sprint(e.Position)}}
	s.summary = fmt.Sprintf("entry %d → byte %d", e.Number, e.Position)
	if !e.HasPosition {
		fields, s.summary = []byteField{{8, "time", timeText(e.Timestamp)}, offset}, fmt.Sprintf("entry %d → offset %d", e.Number, e.Offset)
	}
	if data, err := disk.ReadPart(s.Path, s.Start, s.End-s.Start); err == nil && int64(len(data)) == s.End-s.Start {
		s.dump = fieldDump{s.Start, data, fields}
	}
}

// showScan lists the first batches that were passed over, and the one that ended the scan.
func (w walkResult) showScan(ctx context.Context, step *walkStep, found bool) {
	const maxListed = 64
	step.summary = fmt.Sprintf("byte %d → %d", step.Start, step.End)
	if step.End > step.Start {
		step.place.marks = []fileMark{{step.Start, step.End, passedGlyph, themes.Accent}}
	}
	line := func(span logreader.Span, verdict ui.Text) ui.Text {
		says := spanKind(span)
		if b := span.Batch; b != nil && w.Query.ByTime {
			says = ui.Cat(ui.Dim("up to "), timeCell(b.MaxTimestamp))
		} else if b != nil {
			says = ui.Cat(ui.Dim("offsets "), ui.Plain(storedOffsets(b)))
		}
		return ui.Cat(ui.Dim("byte "), numberCell(span.Start).Right(len(fmt.Sprint(step.End))),
			ui.Plain(human.Bytes(span.End-span.Start)).Right(10),
			ui.Space(2), says.Fit(max(says.Width(), 20)+2), verdict)
	}
	for at := step.Start; at < step.End; {
		spans, _ := step.segment.SpansFrom(ctx, at, 1) // it fails only as ctx ends
		if len(spans) == 0 || len(step.evidence) == maxListed {
			step.evidence = append(step.evidence, ui.Dim("and so on for "+human.Bytes(step.End-at)))
			break
		}
		step.evidence, at = append(step.evidence, line(spans[0], ui.Dim("passed over"))), max(spans[0].End, at+1)
	}
	if found {
		span := logreader.Span{Start: step.End, End: step.End + int64(w.Record.Batch.Size), Batch: w.Record.Batch}
		step.evidence = append(step.evidence, line(span, ui.Accent("← this one")))
		step.place.point(span.Start, span.End, themes.Accent, "byte %d", span.Start)
	}
}

func (w walkResult) showMarker(ctx context.Context, step *walkStep) {
	step.summary = string(w.Record.Batch.Outcome)
	if step.End == step.Start {
		return
	}
	step.place.point(step.Start, step.End, themes.Accent, "marker at byte %d", step.Start)
	if spans, _ := step.segment.SpansFrom(ctx, step.Start, 1); len(spans) == 1 && spans[0].Batch != nil && spans[0].Batch.Control {
		step.dump = batchDump(spans[0].Batch)
	}
}
