package recordinput

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/human"
	"kwhere/internal/text/lazyregexp"
	"kwhere/internal/text/suggest"
)

// csvSource makes a JSON object of each row. Every cell stays a string, since only the user knows whether 007 is a number.
type csvSource struct {
	*Reader
	limited *limitedReader
	rows    *csv.Reader
	skipped int // lines before those that rows reads

	names      []string // "" for a column without one
	headerLine int
	keyColumn  int
	object     []byte
	started    bool // a row of data was read
	numbered   bool // the last one started with a number
}

func newCSVSource(r *Reader, in io.Reader) *csvSource {
	limited := newLimitedReader(in)
	// Quoting at most doubles a row, and the first two are read together. A longer one is most likely the rest of the file.
	if o := &r.options; o.MaxRecordSize > 0 && o.ValueFormat.IsZero() && 4*o.MaxRecordSize < MaxSize {
		limited.limit = max(4*o.MaxRecordSize, 1<<20)
		limited.err = fmt.Errorf("the row is far above the %d bytes of max.request.size: is a closing quote missing?", o.MaxRecordSize)
	}
	return &csvSource{Reader: r, limited: limited}
}

func (s *csvSource) read(_ context.Context, r *Record) (bool, error) {
	s.limited.reset()
	if s.rows == nil {
		var err error
		s.rows, s.skipped, err = openCSV(s.limited, s.options.ColumnSeparator)
		if errors.Is(err, s.limited.err) { // the separator is taken from two rows
			return false, fmt.Errorf("this row or the next is too long: %w", err)
		}
		if err != nil {
			return false, err
		}
	}
	cells, err := s.nextRow(r)
	switch {
	case err != nil:
		return false, err
	case isEmptyRow(cells):
		s.counts.blank++
		return false, nil
	case s.names == nil:
		return false, s.readHeader(cells)
	case slices.EqualFunc(cells, s.names, func(cell, name string) bool { return strings.Trim(cell, " \ufeff") == name }):
		return false, errors.New("it repeats the header, as when two files are joined: remove it, or send one file at a time")
	}
	if err := s.checkRow(cells); err != nil {
		return false, err
	}
	s.started, s.numbered = true, numberCell.MatchString(cells[0])
	return true, s.fill(r, cells)
}

func isEmptyRow(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func (s *csvSource) nextRow(r *Record) ([]string, error) {
	cells, err := s.rows.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		r.Line = s.skipped + bad.StartLine
		s.span.First = r.Line
		return nil, fmt.Errorf(`it is not CSV with %q between the cells (%w): a cell with a quote must be in quotes, with `+
			`that quote doubled, `+
			`as in "5"" disk"`, s.rows.Comma, bad.Err)
	}
	if err != nil {
		return nil, err
	}
	first, _ := s.rows.FieldPos(0)
	last, _ := s.rows.FieldPos(len(cells) - 1)
	r.Line = s.skipped + first
	s.span.First, s.span.Last = r.Line, s.skipped+last+strings.Count(cells[len(cells)-1], "\n")
	for _, cell := range cells {
		if strings.IndexByte(cell, 0) >= 0 {
			return nil, errors.New(`it holds a zero byte, as binary files and UTF-16 without a byte order mark do: save it as "CSV UTF-8"`)
		}
		if !utf8.ValidString(cell) {
			return nil, errors.New(`it is not UTF-8 text: in a spreadsheet, save it as "CSV UTF-8"`)
		}
	}
	return cells, nil
}

func (s *csvSource) readHeader(cells []string) error {
	if isExportHeader([]byte(strings.Join(cells, ","))) {
		return errors.New("it is the header of consume -o csv, whose rows would become values. " +
			"To copy records, export them with -o json and use --input jsonl")
	}
	if looksLikeData(cells) && !slices.Contains(s.options.Include, NumericHeader) {
		return errors.New("the first row must name the columns, but it has numbers and seems to be data. " +
			"Add a header, or give --include numeric-header if these are the names")
	}
	s.headerLine = s.span.First
	seen := map[string]bool{}
	for _, cell := range cells {
		name := strings.TrimSpace(cell)
		if name != "" && seen[name] {
			return fmt.Errorf("two columns are named %q: the first row must give each column a name of its own", excerpt([]byte(name)))
		}
		seen[name] = true
		s.names = append(s.names, name)
	}
	wanted := s.options.KeyColumn
	s.keyColumn = -1
	if wanted == "" {
		return nil
	}
	s.keyColumn = slices.Index(s.names, wanted)
	if s.keyColumn < 0 {
		s.keyColumn = slices.IndexFunc(s.names, func(name string) bool { return strings.EqualFold(name, wanted) })
	}
	if s.keyColumn < 0 {
		return fmt.Errorf("--key-column: there is no column %q%s\nThe first row must name the columns, with no title above "+
			"it, and it reads: %s",
			wanted, suggest.Question(wanted, s.names), excerpt([]byte(strings.Join(s.names, ", "))))
	}
	return nil
}

var numberCell = lazyregexp.New(`^\s*-?\d+([.,]\d+)?\s*$`)

// looksLikeData lets whole numbers pass after the first cell, since columns are often named by years.
func looksLikeData(cells []string) bool {
	return numberCell.MatchString(cells[0]) ||
		slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") && numberCell.MatchString(cell) })
}

// totalLabel is how spreadsheets start the row of sums below a table.
var totalLabel = lazyregexp.New(`(?i)^\s*((grand |sub)?totals?|sum):?\s*$`)

// checkRow refuses a row that is not plainly one record of the table.
func (s *csvSource) checkRow(cells []string) error {
	if err := s.checkWidth(cells); err != nil {
		return err
	}
	o := &s.options
	switch {
	case s.started && totalLabel.MatchString(cells[0]) && (s.numbered || slices.Contains(cells, "")) &&
		!slices.Contains(o.Include, Totals):
		return fmt.Errorf("it starts with %q and seems to be the sum of the rows above: remove it, or send it with --include totals",
			cells[0])
	case s.keyColumn < 0 || cells[s.keyColumn] != "" || o.Null != nil && len(o.Null) == 0:
		return nil
	case !s.started:
		return fmt.Errorf("its key cell, in the column %q, is empty. If the row continues the header, as with units, remove it; "+
			"--null '' sends empty cells as null", s.names[s.keyColumn])
	}
	s.counts.emptyKeys++
	return nil
}

func (s *csvSource) fill(r *Record, cells []string) (err error) {
	o, object := &s.options, append(s.object[:0], '{')
	for i, name := range s.names {
		if name == "" {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(jsontext.AppendString(object, name), ':')
		if o.Null != nil && cells[i] == string(o.Null) {
			object = append(object, "null"...)
		} else {
			object = jsontext.AppendString(object, cells[i])
		}
	}
	s.object = append(object, '}')
	// A spreadsheet cannot tell empty from null, and the empty key would put all such rows in one partition.
	if s.keyColumn >= 0 && cells[s.keyColumn] != "" {
		r.Key, err = o.KeyFormat.Encode("key", o.orNull([]byte(cells[s.keyColumn])))
		if err != nil {
			return err
		}
	}
	r.Value, err = o.ValueFormat.Encode("value", s.object)
	if err != nil && o.ValueFormat.takesJSON {
		return fmt.Errorf("%w\nEvery cell of CSV is a string. For other types, convert the rows to JSON and send one a line", err)
	}
	return err
}

// checkWidth refuses a row whose cells do not line up with the names. Empty cells without a name are a spreadsheet's padding.
func (s *csvSource) checkWidth(cells []string) error {
	for i := range max(len(cells), len(s.names)) {
		named := i < len(s.names) && s.names[i] != ""
		switch {
		case named && i >= len(cells):
			return fmt.Errorf("it has %s, and none for the column %q of the header on line %d",
				human.Plural(len(cells), "cell"), s.names[i], s.headerLine)
		case !named && i < len(cells) && strings.TrimSpace(cells[i]) != "":
			return fmt.Errorf("its cell %d (%s) has no name in the header on line %d. The first row must name every column, "+
				"with no title above it, and a cell that holds %q must be in quotes", i+1, excerpt([]byte(cells[i])), s.headerLine,
				s.rows.Comma)
		}
	}
	return nil
}
