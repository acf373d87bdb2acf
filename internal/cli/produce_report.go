package cli

import (
	"context"
	"fmt"
	"sync"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
)

const (
	// reportWindow bounds the records that wait for an earlier one's result.
	reportWindow = 1 << 17
	// maxErrorNotes bounds the errors on stderr; the report has the status of every record.
	maxErrorNotes = 10
)

type batchReportRow struct {
	Partition  int32   `json:"partition"`
	BaseOffset *int64  `json:"base_offset"`
	Records    int     `json:"records"`
	Bytes      int     `json:"bytes"`
	Reason     string  `json:"reason"`
	Status     string  `json:"status"`
	Attempts   int     `json:"attempts"`
	Error      *string `json:"error" table:"-"`
}

// produceReport prints results as they come: records in the order of their lines, batches as they end.
type produceReport struct {
	env         *env
	stopReading context.CancelCauseFunc

	mu         sync.Mutex
	batches    *output.Printer[batchReportRow] // nil unless batches are reported
	records    *output.ResultWriter            // nil unless records are
	window     []output.ProduceResult          // a ring, by tag
	next, done uint64                          // the next tag to give out, and to print
	outputErr  error
	errorNotes map[string]bool
}

func newProduceReport(e *env, kind string, stopReading context.CancelCauseFunc) *produceReport {
	r := &produceReport{env: e, stopReading: stopReading, errorNotes: map[string]bool{}}
	switch kind {
	case "records":
		r.records, r.window = output.NewResultWriter(e.Out, e.format), make([]output.ProduceResult, reportWindow)
	case "batches":
		r.batches = newPrinter[batchReportRow](e)
	}
	return r
}

func (r *produceReport) silent() bool { return r.records == nil && r.batches == nil }

func (r *produceReport) hooks() producer.Hooks {
	hooks := producer.Hooks{Batch: r.batchEnded}
	if r.records != nil {
		hooks.Record = r.recordEnded
	}
	return hooks
}

// reserve returns the tag for a line's record, or false if too many are unprinted.
func (r *produceReport) reserve(line int) (tag uint64, ok bool) {
	if r.records == nil {
		return 0, true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next-r.done == reportWindow {
		return 0, false
	}
	r.window[r.next%reportWindow] = output.ProduceResult{Line: line}
	r.next++
	return r.next - 1, true
}

func (r *produceReport) recordEnded(result producer.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := &r.window[result.Tag%reportWindow]
	slot.Partition, slot.Offset, slot.Status, slot.Err = result.Choice.Partition, result.Offset, result.Status, result.Err
}

// refuse reports a record that the producer did not accept.
func (r *produceReport) refuse(tag uint64, err error) {
	if r.records == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := &r.window[tag%reportWindow]
	slot.Partition, slot.Offset, slot.Status, slot.Err = -1, producer.NoOffset, producer.StatusFailed, err
	r.printRecords()
}

// batchEnded prints what the batch has completed. A permanent error also stops the reading of input.
func (r *produceReport) batchEnded(b producer.BatchResult) {
	if records.IsPermanent(b.Err) {
		r.stopReading(b.Err)
	}
	if b.Err != nil {
		r.noteError(fmt.Sprintf("%s-%d: %s %s: %v", b.Topic, b.Partition, human.Plural(b.Records, "record"), b.Status, b.Err))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.records != nil {
		r.printRecords()
	} else if r.batches != nil && r.outputErr == nil {
		row := batchReportRow{
			Partition: b.Partition, BaseOffset: null.Unless(b.BaseOffset, b.BaseOffset != producer.NoOffset),
			Records: b.Records, Bytes: b.Bytes, Reason: b.Reason.String(), Status: b.Status.String(), Attempts: b.Attempts,
		}
		if b.Err != nil {
			row.Error = new(b.Err.Error())
		}
		r.outputErr = r.batches.Print(row)
		if r.outputErr == nil {
			r.outputErr = r.batches.Flush()
		}
	}
}

// printRecords prints the results that are ready, up to the first record that is still in flight. The caller holds mu.
func (r *produceReport) printRecords() {
	for ; r.done < r.next && r.window[r.done%reportWindow].Status != 0; r.done++ {
		if r.outputErr == nil {
			r.outputErr = r.records.Add(&r.window[r.done%reportWindow])
		}
	}
	if r.outputErr == nil {
		r.outputErr = r.records.Flush()
	}
}

// noteError notes each distinct error once, up to maxErrorNotes.
func (r *produceReport) noteError(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.errorNotes[text] || len(r.errorNotes) > maxErrorNotes {
		return
	}
	r.errorNotes[text] = true
	if len(r.errorNotes) > maxErrorNotes {
		text = "further failures are not listed here; -o json or -o csv reports each one's error"
	}
	r.env.notef("%s", text)
}

// notef is env's, for use while results come in on another goroutine.
func (r *produceReport) notef(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.env.notef(format, args...)
}
