package recordinput

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"kwhere/internal/text/lazyregexp"
)

// separators are those that spreadsheets write.
var separators = []rune{',', ';', '\t', '|'}

// separatorLine is how a file tells Excel its separator.
var separatorLine = lazyregexp.New(`(?i)^"?sep=(.)"?[,;\t]*\r?\n$`)

// openCSV returns a reader for the separator that is given or, failing that, that the first two rows show.
// skipped counts the lines that it will not see.
func openCSV(in io.Reader, separator rune) (_ *csv.Reader, skipped int, _ error) {
	buffered := bufio.NewReader(&lineEndReader{in: bufio.NewReader(in)})
	var head []byte   // what was read to decide
	var rows [][]byte // its rows that are not empty
	for len(rows) < 2 {
		row, err := readRow(buffered)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, 0, err
		}
		if match := separatorLine.FindSubmatch(row); match != nil && head == nil && skipped == 0 {
			if separator == 0 {
				separator, _ = utf8.DecodeRune(match[1])
			}
			skipped++
			continue
		}
		head = append(head, row...)
		if len(bytes.Trim(row, ",;\t| \"\r\n")) > 0 {
			rows = append(rows, row)
		}
		if err != nil {
			buffered.Reset(strings.NewReader("")) // a terminal gives its end of input only once
			break
		}
	}
	if separator == 0 {
		var err error
		separator, err = findSeparator(rows)
		if err != nil {
			return nil, 0, err
		}
	}
	reader := newCSVReader(io.MultiReader(bytes.NewReader(head), buffered), separator)
	// A header such as "id, name" shows that the space belongs to the separator.
	reader.TrimLeadingSpace = separator != '\t' && len(rows) > 0 && bytes.ContainsRune(rows[0], separator) &&
		bytes.Count(rows[0], []byte(string(separator))) == bytes.Count(rows[0], []byte(string(separator)+" "))
	return reader, skipped, nil
}

func newCSVReader(in io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(in)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	return reader
}

// readRow reads lines until its quotes are closed.
func readRow(in *bufio.Reader) (row []byte, _ error) {
	for quotes := 0; ; {
		line, err := in.ReadBytes('\n')
		row, quotes = append(row, line...), quotes+bytes.Count(line, []byte(`"`))
		if err != nil || quotes%2 == 0 {
			return row, err
		}
	}
}

// findSeparator takes the one that splits the header into several cells. Among several, the first row of data decides.
func findSeparator(rows [][]byte) (rune, error) {
	if len(rows) < 2 {
		rows = append(rows, slices.Concat(rows...), nil)
	}
	width := func(row []byte, separator rune) int {
		reader := newCSVReader(bytes.NewReader(row), separator)
		reader.TrimLeadingSpace = separator != '\t'
		cells, _ := reader.Read()
		return len(cells)
	}
	splitting := func(row []byte) []rune {
		return slices.DeleteFunc(slices.Clone(separators), func(separator rune) bool { return width(row, separator) < 2 })
	}
	inHeader := splitting(rows[0])
	inBoth := slices.DeleteFunc(slices.Clone(inHeader),
		func(separator rune) bool { return width(rows[0], separator) != width(rows[1], separator) })
	switch {
	case len(inHeader) == 1:
		return inHeader[0], nil
	case len(inBoth) == 1:
		return inBoth[0], nil
	case len(inHeader) > 1:
		return 0, fmt.Errorf("either %q or %q could separate the columns: say which with --column-separator", inHeader[0], inHeader[1])
	}
	if inData := splitting(rows[1]); len(inData) > 0 {
		return 0, fmt.Errorf("the first row has one column, but the next has %q in it. If the first is a title, remove it: "+
			"the first row must name the columns. Otherwise give --column-separator", inData[0])
	}
	return ',', nil
}

// lineEndReader turns CR into LF if the first line ends in CR alone, as in Excel's "CSV (Macintosh)".
type lineEndReader struct {
	in              *bufio.Reader
	decided, loneCR bool
}

func (r *lineEndReader) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	if at := bytes.IndexAny(p[:n], "\r\n"); at >= 0 && !r.decided {
		next := p[at+1 : n]
		if len(next) == 0 && p[at] == '\r' {
			next, _ = r.in.Peek(1)
		}
		r.decided, r.loneCR = true, p[at] == '\r' && (len(next) == 0 || next[0] != '\n' && next[0] != '\r')
	}
	for i := 0; r.loneCR && i < n; i++ {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
