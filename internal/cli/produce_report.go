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
	batches     *output.Printer[batchReportRow] // nil unless batches are reported
	records     *output.ResultWriter            // nil unless records are

	// A lock for each record would cost a tenth of the whole run, so these need none.
	next, limit uint64         // the reader's own: the next tag to give out, and the first that may lack room
	lines       []int          // a ring, by tag. The reader writes a line before it hands over the record
	ended       []taggedOffset // the hooks' own: the records of the batch that is being reported

	mu         sync.Mutex
	window     []recordEnd      // a ring, by tag
	errors     map[uint64]error // by tag, of the records in the window
	done       uint64           // the next tag to print
	outputErr  error
	errorNotes map[string]bool
}

type taggedOffset struct {
	tag    uint64
	offset int64
}

// recordEnd is a result that waits to be printed. It has no pointer, so that the garbage collector skips the window.
type recordEnd struct {
	offset    int64
	partition int32
	status    producer.Status // 0 for a free slot, or a record that has not ended
}

func newProduceReport(e *env, kind string, stopReading context.CancelCauseFunc) *produceReport {
	r := &produceReport{env: e, stopReading: stopReading, errorNotes: map[string]bool{}}
	switch kind {
	case "records":
		r.records, r.errors = output.NewResultWriter(e.Out, e.format), map[uint64]error{}
		r.lines, r.window = make([]int, reportWindow), make([]recordEnd, reportWindow)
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
	if r.next == r.limit {
		r.mu.Lock()
		r.limit = r.done + reportWindow
		r.mu.Unlock()
	}
	if r.next == r.limit {
		return 0, false
	}
	r.lines[r.next%reportWindow] = line
	r.next++
	return r.next - 1, true
}

func (r *produceReport) recordEnded(result producer.Result) {
	r.ended = append(r.ended, taggedOffset{result.Tag, result.Offset})
}

// end puts a result into the window. The caller holds mu.
func (r *produceReport) end(tag uint64, end recordEnd, err error) {
	r.window[tag%reportWindow] = end
	if err != nil {
		r.errors[tag] = err
	}
}

// refuse reports a record that the producer did not accept.
func (r *produceReport) refuse(tag uint64, err error) {
	if r.records == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(tag, recordEnd{producer.NoOffset, -1, producer.StatusFailed}, err)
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
		for _, ended := range r.ended {
			r.end(ended.tag, recordEnd{ended.offset, b.Partition, b.Status}, b.Err)
		}
		r.ended = r.ended[:0]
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
	for ; r.window[r.done%reportWindow].status != 0; r.done++ {
		end := &r.window[r.done%reportWindow]
		result := output.ProduceResult{Line: r.lines[r.done%reportWindow], Offset: end.offset, Partition: end.partition, Status: end.status}
		if len(r.errors) > 0 {
			result.Err = r.errors[r.done]
			delete(r.errors, r.done)
		}
		if r.outputErr == nil {
			r.outputErr = r.records.Add(&result)
		}
		end.status = 0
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
