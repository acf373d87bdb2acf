package console

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"kwhere/internal/console/recordinput"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/internal/text/textfile"
	"kwhere/kafka/record"
)

// MaxFileSize limits a file that is loaded for editing.
const MaxFileSize = 16 << 20

// ReadFile refuses at once what would hang or flood the console: a pipe, a device or a huge file.
func ReadFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", path)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("%s has %s, and the limit is %s: kwhere produce TOPIC FILE sends larger ones",
			path, human.Bytes(info.Size()), human.Bytes(MaxFileSize))
	}
	return os.ReadFile(path)
}

// WithFile returns the draft for a topic with a file loaded. One exported record takes the place of all of the draft.
// Any other file is its value: encoded if the draft has a schema, and otherwise byte for byte.
func (d Draft) WithFile(ctx context.Context, decoder *serde.Decoder, topic, path string) (Draft, error) {
	data, err := ReadFile(path)
	if err != nil {
		return d, err
	}
	text, err := textfile.Decode(data)
	if err == nil && isExport(text) {
		return draftOfExport(ctx, decoder, topic, path, text)
	}
	switch {
	case d.Formats[Value].TakesJSON() && err == nil && isJSON(text):
		data = text
	case utf8.Valid(data) && bytes.IndexByte(data, 0) < 0:
		d.Formats[Value] = TextFormat()
	default:
		data, d.Formats[Value] = hex.AppendEncode(nil, data), NewFormat(serde.Hex.Format())
	}
	d.Text[Value], d.Layout = Arrange(Escape(string(data)))
	d.Null[Value], d.Loaded[Value], d.Origin = false, true, "the value is "+filepath.Base(path)
	return d, nil
}

// isExport knows a record that kwhere wrote by the fields that all of them have, which a value of the user's is unlikely to.
func isExport(text []byte) bool {
	var fields map[string]json.RawMessage
	if json.NewDecoder(bytes.NewReader(text)).Decode(&fields) != nil {
		return false
	}
	return fields["partition"] != nil && fields["offset"] != nil && fields["timestamp"] != nil &&
		(fields["value"] != nil || fields["value_b64"] != nil) && (fields["key"] != nil || fields["key_b64"] != nil)
}

func draftOfExport(ctx context.Context, decoder *serde.Decoder, topic, path string, text []byte) (d Draft, _ error) {
	options := recordinput.Options{Kind: recordinput.JSON, Explicit: true, Topic: topic, Now: true,
		Include: recordinput.Includable[recordinput.JSON], Registry: decoder.Registry()}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }
	reader := recordinput.NewReader(options, []recordinput.File{{Name: path, Open: open}})
	defer reader.Close()
	read, err := reader.Next(ctx)
	if err != nil {
		return d, fmt.Errorf("%s: %w", path, err)
	}
	r := record.Record{Offset: -1, Key: bytes.Clone(read.Key), Value: bytes.Clone(read.Value), Headers: read.Headers}
	var partition int32
	if read.FromTopic == topic && read.FromPartition != nil && *read.FromPartition >= 0 && read.FromOffset != nil {
		partition, r.Offset = *read.FromPartition, *read.FromOffset
	}
	d = DraftOf(ctx, decoder, topic, partition, &r)
	d.Origin = "the record in " + filepath.Base(path)
	if _, err := reader.Next(ctx); !errors.Is(err, io.EOF) {
		return d, fmt.Errorf("%s has more than one record: kwhere produce %s --input jsonl sends them all", path, topic)
	}
	return d, nil
}
