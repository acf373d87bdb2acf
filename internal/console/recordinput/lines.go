package recordinput

import (
	"bytes"
	"context"
	"errors"
	"io"

	"kwhere/internal/text/textfile"
)

// lineSource makes a record of each line.
type lineSource struct {
	*Reader
	lines *textfile.Lines
	// tooLong is the error for a line above the limit of lines.
	tooLong  error
	skipping bool // the rest of such a line comes next
	started  bool // a line that is not blank was read
	json     bool // that line was an object, and the user has not asked for plain lines
}

func newLineSource(r *Reader, in io.Reader) *lineSource {
	o := &r.options
	limit, tooLong := MaxSize, errOverMaxSize
	if fits := o.MaxRecordSize + len(o.KeySeparator); o.MaxRecordSize > 0 && fits < limit && o.KeyFormat.IsZero() &&
		o.ValueFormat.IsZero() {
		limit, tooLong = fits, o.errTooLarge()
	}
	return &lineSource{Reader: r, lines: textfile.NewLines(in, limit), tooLong: tooLong}
}

func (s *lineSource) read(_ context.Context, r *Record) (bool, error) {
	o := &s.options
	if s.skipping {
		s.skipping = false
		if err := s.lines.Skip(MaxSize); errors.Is(err, textfile.ErrLineTooLong) {
			r.Line = s.span.Last // it has been reported as failed, and has no end in sight
			return false, errOverMaxSize
		}
	}
	line, err := s.lines.Next()
	s.span.Last = s.lines.Number()
	switch {
	case errors.Is(err, textfile.ErrLineTooLong):
		s.skipping = true
		return false, s.tooLong
	case err != nil:
		return false, err
	case !o.KeepBlank && s.isBlank(line):
		s.counts.blank++
		return false, nil
	}
	if !s.started && len(line) > 0 {
		s.started, s.json = true, !o.Explicit && line[0] == '{' && line[len(line)-1] == '}'
		if err := s.checkFirstLine(line); err != nil {
			return false, err
		}
	}
	if err := s.checkLaterLine(line); err != nil {
		return false, err
	}
	return true, s.fill(r, line)
}

// isBlank also covers a line of spaces where -K promises a key and a value.
func (s *lineSource) isBlank(line []byte) bool {
	separator := s.options.KeySeparator
	return len(line) == 0 || !s.options.Explicit && len(separator) > 0 && len(bytes.TrimSpace(line)) == 0 &&
		!bytes.Contains(line, separator)
}

func (s *lineSource) fill(r *Record, line []byte) (err error) {
	o := &s.options
	var key []byte
	if len(o.KeySeparator) > 0 {
		before, after, found := bytes.Cut(line, o.KeySeparator)
		if !found {
			s.counts.keyless++
		} else if err := s.checkSplit(line, len(before)); err != nil {
			return err
		} else {
			key, line = before, after
		}
		r.Key, err = o.KeyFormat.Encode("key", o.orNull(key))
		if err != nil {
			return err
		}
	}
	if o.Null == nil && !o.Explicit && (string(key) == "null" || string(line) == "null") {
		s.counts.nullText++
	}
	r.Value, err = o.ValueFormat.Encode("value", o.orNull(line))
	return err
}
