package output

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/text/safetext"
)

// Field is the value of an expression on a record.
type Field struct {
	Name  string
	Value filter.Value
	// Err is why the value is unknown.
	Err error
}

// appendFieldsJSON tells a value that is unknown from a null by fields_error.
func appendFieldsJSON(out []byte, fields []Field) []byte {
	if len(fields) == 0 {
		return out
	}
	var failure error
	separator := `,"fields":{`
	for _, f := range fields {
		out = append(recordjson.AppendText(append(out, separator...), f.Name), ':')
		out, separator = recordjson.AppendJSON(out, f.Value.JSON()), ","
		if f.Err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", f.Name, f.Err)
		}
	}
	out = append(out, '}')
	if failure != nil {
		out = recordjson.AppendText(append(out, `,"fields_error":`...), failure.Error())
	}
	return out
}

// WithFields has a table or CSV show fields in place of the value. It takes a printer to out that has not been used yet.
func WithFields(p RecordPrinter, out io.Writer, names []string) (RecordPrinter, error) {
	rows, ok := p.(interface {
		withFields(io.Writer, []string) (RecordPrinter, error)
	})
	if !ok || len(names) == 0 {
		return p, nil
	}
	return rows.withFields(out, names)
}

func (p *lockedRecords) withFields(out io.Writer, names []string) (RecordPrinter, error) {
	printer, err := WithFields(p.printer, out, names)
	return Synchronized(printer), err
}

type fieldRows[Row any] struct {
	recordRows[Row]
	first int // the column of the first field
	width int
}

func (p recordRows[Row]) withFields(out io.Writer, names []string) (RecordPrinter, error) {
	ofValue := func(c column) bool { return c.name == "value" || strings.HasPrefix(c.name, "value_") }
	first := slices.IndexFunc(p.columns, ofValue)
	columns := slices.DeleteFunc(slices.Clone(p.columns), ofValue)
	for i, name := range names {
		if p.format == CSV && slices.ContainsFunc(columns, func(c column) bool { return c.name == name }) {
			return nil, fmt.Errorf("CSV has a column %s already: give the field another name", name)
		}
		columns = slices.Insert(columns, first+i, column{name: name})
	}
	p.Printer = newPrinter[Row](out, p.format, columns)
	return fieldRows[Row]{p, first, cellWidthsFor(out).value}, nil
}

func (p fieldRows[Row]) Print(r *Record) error {
	row, cells := reflect.ValueOf(p.row(r)), make([]string, len(p.columns))
	for i, c := range p.columns {
		switch {
		case c.field != nil:
			cells[i] = c.cell(row, p.format)
		case r.Marker == "":
			cells[i] = p.cell(r.Fields[i-p.first])
		case i == p.first && p.format == Table:
			cells[i] = "<" + r.Marker + " marker>"
		}
	}
	return p.printCells(cells)
}

func (p fieldRows[Row]) cell(f Field) string {
	text := f.Value.Text()
	switch {
	case p.format == CSV && (f.Err != nil || f.Value.IsNull()):
		return ""
	case p.format == CSV:
		if _, encoding := csvBytes([]byte(text)); encoding == "base64" { // JSON can escape what CSV cannot
			text = string(recordjson.AppendJSON(nil, f.Value.JSON()))
		}
		return safetext.Cell(text)
	case f.Err != nil:
		return "<failed>"
	case f.Value.IsNull():
		return "-"
	}
	return serde.Decoded{Kind: serde.Text, Data: []byte(text)}.Preview(p.width)
}
