// Package recordinput turns the input of produce into records: lines, records in JSON, rows of CSV, or whole files.
//
// A write cannot be taken back, so input that seems to mean something else than the options say is an error, which
// names the cause and the flags of produce that settle it. A [Reader] decides what the records hold, and a [Router]
// where they go.
package recordinput

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kwhere/internal/console/topicrules"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/human"
	"kwhere/internal/text/textfile"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

// MaxSize limits a line, a row, a record in JSON and a file. It is above the 100 MiB that a broker takes by default.
const MaxSize = 128 << 20

// Kind is how input is split into records.
type Kind string

// The values of --input.
const (
	Lines Kind = "lines"
	JSON  Kind = "jsonl"
	CSV   Kind = "csv"
	Whole Kind = "whole"
)

// Options say how to read. The comments name the flags of produce.
type Options struct {
	Kind Kind
	// Explicit says that the user chose Kind, so that input which looks like another kind is taken as it is.
	Explicit bool
	Topic    string

	KeyFormat, ValueFormat Format
	Headers                []record.Header // -H
	Key                    []byte          // --key, encoded; nil for none
	Null                   []byte          // --null; nil for none
	// MaxRecordSize is max.request.size. A longer value that needs no encoding is refused before all of it is read.
	MaxRecordSize int

	KeySeparator []byte // -K
	KeepBlank    bool   // --keep-blank

	KeyColumn       string // --key-column
	ColumnSeparator rune   // --column-separator; 0 takes it from the input

	Now           bool     // --now
	KeepTimestamp bool     // --keep-timestamp
	Include       []string // --include: some of [Includable]
	IgnoreFields  []string // --ignore-field
	Rules         topicrules.Rules
	// Registry, which may be nil, is where the schema of an edited record is looked up.
	Registry *registry.Client
}

// File is one named input, or standard input.
type File struct {
	// Name is empty for standard input.
	Name string
	Open func() (io.ReadCloser, error)
	// Repeatable says that Open gives the same bytes each time.
	Repeatable bool
}

// Record is one record of the input. Its bytes are valid until the next is read.
type Record struct {
	producer.Record
	// Line is where it starts, from 1. With whole files, it is the file's number.
	Line int
	// FromTopic and FromPartition are what a record in JSON says of itself, if anything.
	FromTopic     string
	FromPartition *int32
	FromOffset    *int64

	editedKey                  bool // it is not the key of the record at that offset
	doubtfulKey, doubtfulValue bool // null, and perhaps only because a field was left out
}

// Span is the part of the input that a record takes up.
type Span struct {
	// Unit is "line", "file" or, in a JSON array, "element".
	Unit        string
	First, Last int
}

// source splits one kind of input into records.
type source interface {
	// read fills in r and reports true, or passes over something and reports false.
	// It keeps the reader's span up to date, and returns io.EOF at the end.
	read(ctx context.Context, r *Record) (bool, error)
}

// Reader yields the records of an input, each as soon as it is complete.
type Reader struct {
	options Options
	files   []File
	source  source
	open    io.Closer
	record  Record
	span    Span
	counts  counts
}

// NewReader reads nothing yet. Only [Whole] takes more than one file. The reader must be closed.
func NewReader(options Options, files []File) *Reader {
	return &Reader{options: options, files: files, span: Span{Unit: "line", First: 1}}
}

// Next returns the next record, or io.EOF. After an error that matches [producer.ErrTooLarge]
// the record has only its Line, and reading may go on. Any other error is final.
func (r *Reader) Next(ctx context.Context) (*Record, error) {
	if r.source == nil {
		if err := r.start(); err != nil {
			return nil, err
		}
	}
	for {
		r.span.First = r.span.Last + 1
		r.record = Record{Record: producer.Record{Topic: r.options.Topic, Key: r.options.Key, Headers: r.options.Headers},
			Line: r.span.First}
		found, err := r.source.read(ctx, &r.record)
		switch {
		case err == io.EOF: //nolint:errorlint // one that is wrapped is a failure, not the end
			return nil, err
		case err != nil:
			return &r.record, fmt.Errorf("%s: %w", r.Place(), err)
		case found:
			return &r.record, nil
		}
	}
}

func (r *Reader) start() error {
	if r.options.Kind == Whole {
		r.source, r.span.Unit = &wholeSource{Reader: r}, "file"
		return nil
	}
	in, err := r.files[0].Open()
	if err != nil {
		return err
	}
	r.open = in
	switch r.options.Kind {
	case JSON:
		r.source = newJSONSource(r, in)
	case CSV:
		r.source = newCSVSource(r, in)
	default:
		r.source = newLineSource(r, in)
	}
	return nil
}

// Close closes the file that is being read.
func (r *Reader) Close() {
	if r.open != nil {
		_ = r.open.Close() // nothing was written to it
	}
}

// Span is that of the record that Next last returned or failed on.
func (r *Reader) Span() Span { return r.span }

// Place names that record for a message: "line 7", or a file's name.
func (r *Reader) Place() string {
	switch r.span.Unit {
	case "file":
		if name := r.files[r.span.First-1].Name; name != "" {
			return name
		}
		return "standard input"
	case "element":
		return fmt.Sprintf("line %d, element %d", r.record.Line, r.span.First)
	}
	return fmt.Sprintf("line %d", r.record.Line)
}

// Check reads all of an input that can be read twice, so that a fault near its end is found before its start is sent.
// It skips plain lines, whose faults show in the first of them. The router learns from the records.
// Of a pipe with JSON it reads only the start, and replaces the element of files by one that gives that again.
func Check(ctx context.Context, options Options, files []File, router *Router) error {
	router.compacted = options.Rules.Compacted
	if options.Kind == JSON {
		if err := lookAhead(ctx, options, &files[0], router); err != nil {
			return err
		}
	}
	if options.Kind == Lines && options.KeyFormat.IsZero() && options.ValueFormat.IsZero() {
		return nil
	}
	for _, file := range files {
		if !file.Repeatable {
			return nil
		}
	}
	reader := NewReader(options, files)
	defer reader.Close()
	for ctx.Err() == nil {
		r, err := reader.Next(ctx)
		switch {
		case errors.Is(err, producer.ErrTooLarge) && options.Kind != Whole:
			continue // it fails alone, as it would in a pipe
		case err == io.EOF: //nolint:errorlint // as in Next
			return nil
		case err != nil:
			return err
		}
		if err := router.check(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", reader.Place(), err)
		}
	}
	return ctx.Err()
}

// setTimestamp gives r the time that its input names, unless the topic would make a loss of it.
func (o *Options) setTimestamp(r *Record, millis int64) error {
	switch {
	case o.Now || millis == record.NoTimestamp:
		return nil
	case millis < 0:
		return fmt.Errorf("the timestamp %d is before 1970, which Kafka does not allow: --now gives records the time of sending", millis)
	}
	r.Timestamp = time.UnixMilli(millis)
	if o.KeepTimestamp {
		return nil
	}
	if err := o.Rules.CheckTimestamp(millis, time.Now()); err != nil {
		return fmt.Errorf("%w. --now gives records the time of sending, and --keep-timestamp sends them as they are", err)
	}
	return nil
}

var errOverMaxSize = fmt.Errorf("it is above the limit of %s for one record's input", human.Bytes(MaxSize))

func (o *Options) errTooLarge() error {
	return fmt.Errorf("%w: it is above the %d bytes of max.request.size, which -X can raise", producer.ErrTooLarge, o.MaxRecordSize)
}

// limitedReader fails with err once more than limit bytes were read since the last reset, which bounds what a parser holds.
type limitedReader struct {
	in          io.Reader
	limit, used int
	err         error
}

func newLimitedReader(in io.Reader) *limitedReader {
	return &limitedReader{in: textfile.NewReader(in), limit: MaxSize, err: errOverMaxSize}
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if l.used > l.limit {
		return 0, l.err
	}
	n, err := l.in.Read(p)
	l.used += n
	return n, err
}

func (l *limitedReader) reset() { l.used = 0 }
