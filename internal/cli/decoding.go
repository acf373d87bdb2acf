package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kwhere/internal/cli/output"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/human"
)

// decodingFlags are the flags of every command that prints records: how to read them, and which to pick.
type decodingFlags struct {
	keyFormat, valueFormat serde.Format
	key, grep, where       string
	fieldFlags             []string // only for a command that calls addFieldFlag
	set                    *pflag.FlagSet
}

func (f *decodingFlags) addTo(cmd *cobra.Command) {
	f.addFormatsTo(cmd)
	f.set.StringVar(&f.key, "key", "", "only records with exactly this `key`, written as --key-format says")
	f.set.StringVar(&f.grep, "grep", "", "only records whose key, value or a header matches this `regexp`")
	f.set.StringVar(&f.where, "where", "", "only records for which this `jq` expression holds, as in '.value.id == 7'")
}

// addFormatsTo is for a command that decodes records, and picks none.
func (f *decodingFlags) addFormatsTo(cmd *cobra.Command) {
	f.set = cmd.Flags()
	f.set.Var(&f.keyFormat, "key-format", "`format` of the keys, as for --value-format")
	f.set.Var(&f.valueFormat, "value-format", "`format` of the values: "+serde.FormatHelp)
}

// formatError is a usage error about a flag, unless the registry was unavailable.
func formatError(flag string, err error) error {
	if errors.Is(err, registry.ErrUnavailable) {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return usageErrorf("%s: %w", flag, err)
}

// decoding decodes and picks one run's records. It is safe for concurrent use.
type decoding struct {
	decoder *serde.Decoder
	filter  *filter.Filter // nil unless there is a condition
	key     []byte         // says where to look first
	fields  *recordFields
	// Plain JSON is checked only where that was asked for or a person reads it, as that would halve the speed of an export.
	jsonKeys, jsonValues, checksJSON bool

	mu              sync.Mutex
	warned          map[string]bool
	failures        int
	requestedFailed bool // a format or a registry called for a decoding that failed
	firstFailure    error
	// Where that was. Records may be decoded out of order.
	firstPartition int32
	firstOffset    int64
}

// open builds the decoder and the filter from the flags. It may ask the registry for schemas.
func (f *decodingFlags) open(ctx context.Context, e *env) (*decoding, error) {
	settings, err := e.settings(ctx)
	if err != nil {
		return nil, err
	}
	client, err := e.registry(ctx)
	if err != nil {
		return nil, err
	}
	d := &decoding{
		jsonKeys: f.keyFormat.String() == "json", jsonValues: f.valueFormat.String() == "json", checksJSON: e.format == output.Table,
		warned: map[string]bool{},
	}
	d.decoder, err = serde.NewDecoder(ctx, f.keyFormat, f.valueFormat, client)
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	d.decoder = d.decoder.WithSettings(settings.Producer).WithWarnings(func(text string) { d.warn(e, text) })
	d.fields, err = newRecordFields(f.fieldFlags, d.decoder)
	if err != nil {
		return nil, err
	}
	if f.set.Changed("key") {
		d.key, err = d.decoder.EncodeKey(ctx, f.key)
		if err != nil {
			return nil, formatError("--key", err)
		}
	}
	if d.key != nil || f.grep != "" || f.where != "" {
		d.filter, err = filter.New(filter.Query{Key: d.key, Grep: f.grep, Where: f.where}, d.decoder)
		if err != nil {
			return nil, usageErrorf("%w", err)
		}
	}
	if hinted := d.decoder.HintedKey(d.key); d.key != nil && hinted != nil {
		d.key = hinted
	}
	return d, nil
}

// warn says each warning once, and at once, since a run may follow a topic for ever.
func (d *decoding) warn(e *env, text string) {
	const maxWarnings = 20
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.warned[text] && len(d.warned) < maxWarnings {
		d.warned[text] = true
		e.notef("%s", text)
	}
}

// matches reports whether a record passes --key, --grep and --where.
func (d *decoding) matches(ctx context.Context, r *output.Record) bool {
	return d.filter == nil || d.filter.Match(ctx, originOf(r), r.Record)
}

func originOf(r *output.Record) filter.Origin {
	return filter.Origin{
		Topic: r.Topic, Partition: r.Partition, Transaction: r.Transaction, Segment: r.Segment, Position: r.Position, Deleted: r.Deleted,
	}
}

// decode fills in the decoded key and value where they may differ from the bytes. It counts failures for conclude, and
// keeps the first.
func (d *decoding) decode(ctx context.Context, r *output.Record) {
	if r.Marker != "" {
		return
	}
	d.fields.evaluate(ctx, r)
	var keyErr, valueErr error
	var requestedFailed bool
	if d.decoder.MayConvertKey(r.Topic, r.Record) || d.jsonKeys {
		r.DecodedKey = new(d.decoder.Key(ctx, r.Topic, r.Record))
		keyErr = r.DecodedKey.Err
		requestedFailed = keyErr != nil && !r.DecodedKey.Guessed
	}
	if d.decoder.MayConvertValue(r.Topic, r.Record) || d.jsonValues || d.checksJSON && serde.IsBrokenJSON(r.Value) {
		r.DecodedValue = new(d.decoder.Value(ctx, r.Topic, r.Record))
		valueErr = r.DecodedValue.Err
		requestedFailed = requestedFailed || valueErr != nil && !r.DecodedValue.Guessed
	}
	if err := cmp.Or(keyErr, valueErr); err != nil && ctx.Err() == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.failures++
		d.requestedFailed = d.requestedFailed || requestedFailed
		if d.firstFailure == nil || r.Partition == d.firstPartition && r.Offset < d.firstOffset {
			d.firstPartition, d.firstOffset = r.Partition, r.Offset
			d.firstFailure = fmt.Errorf("%s-%d offset %d: %w", r.Topic, r.Partition, r.Offset, err)
		}
	}
}

// conclude notes what did not decode, and where jq failed. It returns a partial result if a match may be missing, or if a
// record lacks a decoded form that the user asked for.
func (d *decoding) conclude(e *env, matched bool) error {
	if d.failures > 0 {
		e.notef("%s did not decode, but the bytes were printed; first at %v", human.Plural(d.failures, "record"), d.firstFailure)
	}
	doubts := d.filter.Doubts()
	for _, note := range doubts.Notes() {
		e.notef("%s", note)
	}
	fieldsErr := d.fields.conclude(e)
	if hint := d.filter.Hint(); hint != "" { // also with matches, since != holds for a mistyped path
		e.notef("%s", hint)
	}
	const advice = "a ? passes over records of another shape, as in .value.id? == 7"
	switch {
	case doubts.Undecoded > 0:
		return partial(errors.New("a match may be among the records that did not decode"))
	case errors.Is(doubts.FirstFailure, filter.ErrLimit):
		return partial(errors.New("a match may be among the records on which the jq expression failed"))
	case doubts.Failed > 0 && !matched:
		return partial(errors.New("no match where the jq expression could be applied; " + advice))
	case doubts.Failed > 0:
		return partial(errors.New("a match may be among the records on which the jq expression failed; " + advice))
	case d.requestedFailed:
		return partial(errors.New("not every record could be decoded"))
	}
	return fieldsErr
}
