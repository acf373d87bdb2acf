package cli

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"kwhere/internal/cli/output"
	"kwhere/internal/disk"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/records"
	"kwhere/kafka"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// A part ends at either bound. The second keeps compressed parts as short as plain ones.
const (
	dumpPartBytes   = 120 << 10
	dumpPartRecords = 400
	maxDumpWorkers  = 8
)

// dumpRun cuts a log into parts, works on several at once, and prints them in order.
type dumpRun struct {
	*decoding
	log       *disk.Log
	selection *disk.Selection
	progress  func(string)
	latest    *records.Latest // nil for all records

	// Only the part whose turn it is may use these.
	env *env
	out output.RecordPrinter

	read, printed atomic.Bool
}

// dumpPart is a run of batches, and perhaps the error that came after them.
type dumpPart struct {
	batches []logreader.Batch
	bytes   []byte
	records int
	err     error
	// flush shows all that is printed so far, since more may be long in coming.
	flush bool

	decoder record.Decoder
	json    *output.JSONRecords
}

func (p *dumpPart) add(b *logreader.Batch) {
	own, start := *b, len(p.bytes)
	p.bytes = append(p.bytes, b.Bytes...)
	own.Bytes = p.bytes[start:]
	p.batches, p.records = append(p.batches, own), p.records+int(b.Count)
}

// print reads batches into a fixed pool of parts, and decodes each part on a goroutine of its own. A part waits for the one
// before it before it writes, so the output is in log order and memory is bounded.
func (d *dumpRun) print(parent context.Context) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	free := make(chan *dumpPart, min(runtime.GOMAXPROCS(0), maxDumpWorkers)+2)
	for range cap(free) {
		free <- &dumpPart{json: output.NewJSONRecords(nil, 1<<20)}
	}
	var working sync.WaitGroup
	previous := make(chan struct{})
	close(previous)
	launch := func(p *dumpPart) {
		turn, done := orderedWriter{ctx, previous, d.env.Out}, make(chan struct{})
		previous = done
		working.Go(func() {
			if err := d.printPart(ctx, p, turn); err != nil {
				stop(err)
			}
			close(done)
			p.batches, p.bytes, p.records, p.err, p.flush = p.batches[:0], p.bytes[:0], 0, nil, false
			free <- p
		})
	}

	p := <-free
	var reported time.Time
	d.selection.Stragglers = func(fraction float64) {
		if time.Since(reported) > 200*time.Millisecond {
			reported, p.flush = time.Now(), true
			d.progress("checking the rest for timestamps out of order: " + evidence.Percent(fraction) + " (--assume-ordered skips this)")
		}
	}
	for b, err := range d.selection.Batches(ctx) {
		p.err = err
		if err == nil && !b.Control {
			p.add(b)
		}
		if err != nil || p.flush || len(p.bytes) >= dumpPartBytes || p.records >= dumpPartRecords {
			launch(p)
			p = <-free
		}
	}
	launch(p)
	working.Wait()
	return cmp.Or(d.out.Flush(), parent.Err(), context.Cause(ctx))
}

// orderedWriter is a writer that waits until the parts before are printed.
type orderedWriter struct {
	ctx      context.Context
	previous <-chan struct{}
	out      io.Writer
}

func (t orderedWriter) await() error {
	<-t.previous
	return t.ctx.Err()
}

func (t orderedWriter) Write(b []byte) (int, error) {
	if err := t.await(); err != nil {
		return 0, err
	}
	return t.out.Write(b)
}

// printPart decodes and prints a part. JSON is formatted in parallel, while the other formats wait for the part's turn. It
// returns nil only after all earlier parts have been printed.
func (d *dumpRun) printPart(ctx context.Context, p *dumpPart, turn orderedWriter) error {
	p.json.SetOutput(turn)
	note := func(err error) error {
		if err := cmp.Or(p.json.Flush(), turn.await()); err != nil {
			return err
		}
		return cmp.Or(d.out.Flush(), d.env.noteUnread(d.selection, err))
	}
	emit := p.json.Print
	if d.env.format != output.JSON { // the other formats have one printer, for their header and widths
		emit = func(r *output.Record) error {
			if err := turn.await(); err != nil {
				return err
			}
			return d.out.Print(r)
		}
	}
	for i := range p.batches {
		if err := d.printBatch(ctx, &p.batches[i], &p.decoder, emit, note); err != nil {
			return err
		}
	}
	if p.err != nil {
		return note(p.err)
	}
	if err := cmp.Or(p.json.Flush(), turn.await()); err != nil || !p.flush {
		return err
	}
	return d.out.Flush()
}

// printBatch passes the selected records of a batch to emit, and a decoding error to note.
func (d *dumpRun) printBatch(
	ctx context.Context, b *logreader.Batch, decoder *record.Decoder, emit func(*output.Record) error, note func(error) error,
) error {
	ofBatch := printedFromDisk(d.log, b)
	var line output.Record
	for r, err := range b.Records(decoder) {
		switch {
		case err != nil:
			return note(err)
		case !d.selection.InOffsets(r):
			continue
		}
		setOnce(&d.read)
		line = ofBatch
		line.Record, line.Deleted = r, d.log.Deleted(r.Offset)
		if d.latest != nil && !d.latest.Has(kafka.TopicPartition{Topic: line.Topic, Partition: line.Partition}, r.Offset) {
			continue
		}
		if !d.selection.InTime(r) || !d.matches(ctx, &line) {
			continue
		}
		setOnce(&d.printed)
		d.decode(ctx, &line)
		if err := emit(&line); err != nil {
			return err
		}
	}
	return nil
}

// setOnce avoids repeated writes to a flag that all workers share, which would slow them down.
func setOnce(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}
