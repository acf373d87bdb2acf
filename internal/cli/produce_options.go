package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"kwhere/internal/config"
	headless "kwhere/internal/console"
	"kwhere/internal/console/recordinput"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// produceOptions are the flags and the files of produce.
type produceOptions struct {
	flags *pflag.FlagSet
	files []string

	input, report, partitioner string
	keyFormat, valueFormat     string
	key, null                  string
	keySeparator               string
	keyColumn, columnSeparator string
	partition                  int32
	saved                      string
	count                      int64

	headers, include, ignoreFields []string

	now, keepTimestamp, keepPartition, reroute, keepBlank bool
}

func (o *produceOptions) addTo(flags *pflag.FlagSet) {
	o.flags = flags
	flags.StringVar(&o.input, "input", "", "`kind` of input: lines (the default), whole (the default for files), csv, "+
		"or jsonl as consume -o json and kcat -J write it")
	flags.StringVar(&o.saved, "saved", "", "send the message that is saved under this `name`, or in this .yaml file")
	flags.Int64Var(&o.count, "count", 1, "send `N` records from the saved message")
	flags.StringVarP(&o.keySeparator, "key-separator", "K", "", "split each line into key and value at the first `separator`; \\t is a tab")
	flags.StringVar(&o.key, "key", "", "give every record this `key`")
	flags.StringVar(&o.keyColumn, "key-column", "", "take the key from the CSV column with this `name`")
	flags.StringVar(&o.columnSeparator, "column-separator", "", "the `character` between CSV cells, where the first rows do not show it")
	flags.StringVar(&o.null, "null", "", "send a key, a value or a CSV cell that is this `text` as null")
	flags.StringVar(&o.report, "report", "records", "`what` to print a line for: records, batches or none")
	flags.Int32VarP(&o.partition, "partition", "p", 0, "send everything to this `partition`")
	flags.StringVar(&o.partitioner, "partitioner", "", partitionerHelp)
	flags.StringVar(&o.keyFormat, "key-format", "", "`format` of the keys: string (the default), json, hex, int, long, uuid, ..., "+
		"or for JSON input subject:NAME[@VERSION], id:N, avro:FILE, protobuf:FILE[#MESSAGE] or jsonschema:FILE")
	flags.StringVar(&o.valueFormat, "value-format", "", "`format` of the values, as for --key-format")
	flags.StringArrayVarP(&o.headers, "header", "H", nil, "add a header as `name=value`, or as name for a null value; repeatable")
	flags.BoolVar(&o.now, "now", false, "give jsonl records the time of sending, not their own")
	flags.BoolVar(&o.keepTimestamp, "keep-timestamp", false,
		"send jsonl records with their own time, even one beyond the topic's retention")
	flags.BoolVar(&o.keepPartition, "keep-partition", false,
		"send jsonl records to the partition that they name, whatever topic they come from")
	flags.BoolVar(&o.reroute, "reroute", false, "route jsonl records afresh, whatever partition they name")
	flags.StringSliceVar(&o.include, "include", nil,
		"also send these `kinds` of records: nulls, aborted, open or deleted from jsonl; totals or numeric-header from csv")
	flags.StringArrayVar(&o.ignoreFields, "ignore-field", nil,
		"read jsonl records as if they lacked the field with this `name`; repeatable")
	flags.BoolVar(&o.keepBlank, "keep-blank", false, "send an empty line as an empty value, rather than skip it")
}

// kind is --input, or by default whole files if any are named, and otherwise lines.
func (o *produceOptions) kind() recordinput.Kind {
	switch {
	case o.input != "":
		return recordinput.Kind(o.input)
	case len(o.files) > 0:
		return recordinput.Whole
	}
	return recordinput.Lines
}

// check refuses bad values, and flags that do not apply to the kind of input.
func (o *produceOptions) check() error {
	kind := o.kind()
	switch {
	case !slices.Contains([]recordinput.Kind{recordinput.Lines, recordinput.JSON, recordinput.CSV, recordinput.Whole}, kind):
		return usageErrorf("--input %s: use lines, jsonl, csv or whole", o.input)
	case !slices.Contains([]string{"records", "batches", "none"}, o.report):
		return usageErrorf("--report %s: use records, batches or none", o.report)
	case o.partition < 0:
		return usageErrorf("--partition must be 0 or more; leave it out to have records routed")
	case len(o.files) > 1 && kind != recordinput.Whole:
		return usageErrorf("--input %s reads one file at a time", kind)
	case o.columnSeparator != "" && (utf8.RuneCountInString(unescape(o.columnSeparator)) != 1 || o.columnSeparator == `"`):
		return usageErrorf(`--column-separator takes one character other than a quote, such as ';' or '\t'`)
	case o.flags.Changed("key-separator") && o.keySeparator == "" && o.input == "":
		return usageErrorf("-K is empty, so every key would be null: give a separator, or leave -K out")
	case o.flags.Changed("key-column") && o.keyColumn == "":
		return usageErrorf("--key-column is empty, so every key would be null: give a column's name, or leave it out")
	}
	for _, header := range o.headers {
		name, _, hasValue := strings.Cut(header, "=")
		if headless.HasColonForEquals(name, hasValue) {
			return usageErrorf("-H %s: write name=value, with = and not a colon; --input jsonl takes any name", name)
		}
	}
	for _, name := range o.include {
		if !slices.Contains(recordinput.Includable[kind], name) {
			return usageErrorf("--include %s: use nulls, aborted, open or deleted with --input jsonl, "+
				"and totals or numeric-header with --input csv", name)
		}
	}
	for _, rule := range []struct {
		given       bool
		flag, kinds string
	}{
		{o.keySeparator != "", "-K", "lines"}, {o.keepBlank, "--keep-blank", "lines"},
		{o.keyColumn != "", "--key-column", "csv"}, {o.columnSeparator != "", "--column-separator", "csv"},
		{o.keepPartition, "--keep-partition", "jsonl"}, {o.reroute, "--reroute", "jsonl"},
		{o.keepTimestamp && o.saved == "", "--keep-timestamp", "jsonl"},
		{o.ignoreFields != nil, "--ignore-field", "jsonl"},
		{o.flags.Changed("key"), "--key", "lines, csv or whole"}, {o.flags.Changed("null"), "--null", "lines, csv or whole"},
	} {
		if rule.given && !strings.Contains(rule.kinds, string(kind)) {
			return usageErrorf("%s is for --input %s", rule.flag, rule.kinds)
		}
	}
	return nil
}

// unescape reads \t and its like, which a shell passes on as two characters.
func unescape(text string) string {
	if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
		return unescaped
	}
	return text
}

// readerOptions returns all options of the reader but those that depend on the topic's settings.
func (o *produceOptions) readerOptions(ctx context.Context, e *env,
	topic string, settings config.Settings) (r recordinput.Options, err error) {
	r = recordinput.Options{
		Kind: o.kind(), Explicit: o.input != "", Topic: topic,
		KeySeparator: []byte(unescape(o.keySeparator)), KeepBlank: o.keepBlank, KeyColumn: o.keyColumn,
		Now: o.now, KeepTimestamp: o.keepTimestamp, Include: o.include, IgnoreFields: o.ignoreFields,
	}
	if o.columnSeparator != "" {
		r.ColumnSeparator, _ = utf8.DecodeRuneInString(unescape(o.columnSeparator))
	}
	if o.flags.Changed("null") {
		r.Null = append([]byte{}, o.null...)
	}
	for _, header := range o.headers {
		name, value, hasValue := strings.Cut(header, "=")
		h := record.Header{Key: name}
		if hasValue {
			h.Value = []byte(value)
		}
		r.Headers = append(r.Headers, h)
	}

	keySerializer, valueSerializer := settings.Producer["key.serializer"], settings.Producer["value.serializer"]
	if r.Kind == recordinput.JSON {
		keySerializer, valueSerializer = "", "" // its fields are bytes already, whatever serializer once made them
		r.Registry, err = e.registry(ctx)
		if err != nil {
			return r, err
		}
	}
	if typ, _ := serde.TypeOfSerializer(valueSerializer); typ == serde.Hex && r.Kind != recordinput.Lines {
		valueSerializer = "" // only on a line are bytes typed as hex
	}
	r.KeyFormat, err = e.inputFormat(ctx, "key", o.keyFormat, keySerializer)
	if err != nil {
		return r, err
	}
	r.ValueFormat, err = e.inputFormat(ctx, "value", o.valueFormat, valueSerializer)
	if err != nil {
		return r, err
	}
	if o.flags.Changed("key") && o.saved == "" {
		r.Key, err = r.KeyFormat.Encode("key", append([]byte{}, o.key...))
		if err != nil {
			return r, usageErrorf("--key: %w", err)
		}
	}
	return r, nil
}

// inputFiles returns the named files, or else standard input. A read of any of them ends with ctx.
func (o *produceOptions) inputFiles(ctx context.Context, e *env) ([]recordinput.File, error) {
	if len(o.files) == 0 {
		return []recordinput.File{standardInput(ctx, e.In)}, nil
	}
	files := make([]recordinput.File, len(o.files))
	for i, name := range o.files {
		if name == "-" {
			files[i] = standardInput(ctx, e.In)
			continue
		}
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, usageErrorf("there is no file %q. Words after the topic name files; to send text, pipe it in", name)
		case err != nil:
			return nil, usageErrorf("%w", err)
		case info.IsDir():
			return nil, usageErrorf("%s is a directory: name the files in it", name)
		}
		files[i] = recordinput.File{Name: name, Repeatable: info.Mode().IsRegular(), Open: func() (io.ReadCloser, error) {
			file, err := os.Open(name)
			if err != nil {
				return nil, err
			}
			return struct {
				io.Reader
				io.Closer
			}{&stdinReader{ctx: ctx, in: file}, file}, nil
		}}
	}
	return files, nil
}

// standardInput returns standard input as a file, which is Repeatable if it is redirected from a regular file.
func standardInput(ctx context.Context, in io.Reader) recordinput.File {
	once := recordinput.File{Open: func() (io.ReadCloser, error) { return io.NopCloser(&stdinReader{ctx: ctx, in: in}), nil }}
	file, ok := in.(*os.File)
	if !ok {
		return once
	}
	info, statErr := file.Stat()
	start, seekErr := file.Seek(0, io.SeekCurrent)
	if statErr != nil || seekErr != nil || !info.Mode().IsRegular() {
		return once
	}
	return recordinput.File{Repeatable: true, Open: func() (io.ReadCloser, error) {
		if _, err := file.Seek(start, io.SeekStart); err != nil {
			return nil, fmt.Errorf("standard input: %w", err)
		}
		return once.Open()
	}}
}
