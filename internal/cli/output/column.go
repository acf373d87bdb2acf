package output

import (
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"strings"
	"time"

	"kwhere/internal/text/human"
	"kwhere/internal/text/safetext"
)

// column is one field of a row, as a table or CSV shows it.
type column struct {
	name    string
	field   []int
	unit    string // the table tag
	numeric bool
}

// columnsOf lists the fields that have a JSON name, including those of embedded structs.
func columnsOf(row reflect.Type, forTable bool) []column {
	var columns []column
	for _, field := range reflect.VisibleFields(row) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		unit := field.Tag.Get("table")
		if name == "" || name == "-" || forTable && unit == "-" {
			continue
		}
		kind := field.Type
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if forTable && unit != "" {
			name = strings.TrimSuffix(name, "_ms")
		}
		numeric := kind.Kind() >= reflect.Int && kind.Kind() <= reflect.Float64 && unit != "time"
		columns = append(columns, column{name: name, field: field.Index, unit: unit, numeric: numeric})
	}
	return columns
}

// cell formats one field of a row for a table or CSV.
func (c column) cell(row reflect.Value, f Format) string {
	value := reflect.Indirect(row.FieldByIndex(c.field))
	switch {
	case f == CSV:
		return safetext.Cell(plainText(value))
	case !value.IsValid():
		return "-"
	case c.unit == "time":
		return human.Timestamp(value.Int())
	case c.unit == "duration":
		return human.Duration(time.Duration(value.Int()) * time.Millisecond)
	case c.unit == "bytes":
		return human.Bytes(value.Int())
	case value.Kind() == reflect.Bool && value.Bool():
		return "yes"
	case value.Kind() == reflect.Bool:
		return "no"
	}
	return plainText(value)
}

// plainText joins lists with commas. A struct or a map without a String method is given as JSON.
func plainText(value reflect.Value) string {
	if !value.IsValid() {
		return ""
	}
	if stringer, ok := value.Interface().(fmt.Stringer); ok {
		return stringer.String()
	}
	switch value.Kind() {
	case reflect.Slice:
		items := make([]string, value.Len())
		for i := range items {
			items[i] = plainText(reflect.Indirect(value.Index(i)))
		}
		return strings.Join(items, ",")
	case reflect.Struct, reflect.Map:
		text, _ := json.Marshal(value.Interface()) // every row is made to be marshalled
		return string(text)
	}
	return fmt.Sprint(value.Interface())
}

// Fields yields the JSON name and the type of each field that a row prints.
func Fields(row reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) {
		for _, c := range columnsOf(row, false) {
			if !yield(c.name, row.FieldByIndex(c.field).Type) {
				return
			}
		}
	}
}
