package recordinput

import (
	"context"
	"io"

	"kwhere/internal/text/textfile"
	"kwhere/kafka/record"
)

// wholeSource makes one record of each file.
type wholeSource struct{ *Reader }

func (s *wholeSource) read(_ context.Context, r *Record) (bool, error) {
	if s.span.Last == len(s.files) {
		return false, io.EOF
	}
	o, file := &s.options, s.files[s.span.Last]
	s.span.Last++
	data, err := s.readFile(file)
	if err != nil {
		return false, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return false, err
	}
	if !o.Explicit {
		if err := s.checkWholeFile(file.Name, text); err != nil {
			return false, err
		}
	}
	if !o.ValueFormat.IsZero() {
		data = append([]byte{}, text...) // what is to be encoded is text, however it was saved, and never null
	}
	r.Value, err = o.ValueFormat.Encode("value", o.orNull(data))
	if err != nil {
		return false, err
	}
	if o.MaxRecordSize > 0 && record.UpperBound(&record.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}) > o.MaxRecordSize {
		return false, o.errTooLarge()
	}
	return true, nil
}

func (s *wholeSource) readFile(file File) ([]byte, error) {
	limit, tooLong := MaxSize, errOverMaxSize
	if o := &s.options; o.MaxRecordSize > 0 && o.MaxRecordSize < limit && o.ValueFormat.IsZero() {
		limit, tooLong = o.MaxRecordSize, o.errTooLarge()
	}
	in, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = tooLong
	}
	return data, err
}
