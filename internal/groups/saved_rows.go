package groups

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// jsonRows takes objects one after another, however they are indented, or one list of them.
func jsonRows(text []byte) ([]savedRow, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	inList := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	if inList {
		_, _ = decoder.Token() // the bracket
	}
	var rows []savedRow
	line, counted := 1, 0
	for {
		next := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], ", \t\r\n"))
		line, counted = line+bytes.Count(text[counted:next], []byte("\n")), next
		if inList && string(bytes.TrimSpace(text[next:])) == "]" || !inList && next == len(text) {
			return rows, nil
		}
		var object map[string]any
		if err := decoder.Decode(&object); err != nil {
			return nil, fmt.Errorf("line %d is not a complete JSON object: %w", line, err)
		}
		row := savedRow{line, map[string]string{}}
		for name, value := range object {
			row.fields[strings.ToLower(name)] = ""
			if value != nil {
				row.fields[strings.ToLower(name)] = fmt.Sprint(value)
			}
		}
		rows = append(rows, row)
	}
}

// columnRows takes CSV or an aligned table. A title may stand above the header, and the header may be repeated.
func columnRows(text []byte) ([]savedRow, error) {
	var columns *table
	var rows []savedRow
	title := 0 // the first line that was passed over
	for i, line := range strings.Split(string(text), "\n") {
		if strings.TrimSpace(strings.Trim(line, ",; \t\r")) == "" {
			continue
		}
		switch found, isHeader := tableAt(line); {
		case isHeader:
			columns = found
			continue
		case columns == nil && (found == nil || title > 0):
			// Rows without a header must start the file, or a damaged first row would pass for a title.
			title = cmp.Or(title, i+1)
			continue
		case columns == nil:
			columns = found
		}
		fields, err := columns.fields(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", i+1, err)
		}
		rows = append(rows, savedRow{i + 1, fields})
	}
	if columns == nil && title > 0 {
		return nil, fmt.Errorf("line %d names no columns topic, partition and committed: "+
			"give what 'owners -o json', an earlier reset or 'kafka-consumer-groups.sh --describe' printed", title)
	}
	return rows, nil
}

// table says how to read a file's rows.
type table struct {
	split func(line string) ([]string, error)
	names []string
	// moreColumns says that more columns follow, which are not needed and may be empty or hold spaces.
	moreColumns bool
}

// offsetColumns are the names of the offset's column, by priority: ours, then those of kafka-consumer-groups.sh.
var offsetColumns = []string{"committed", "current-offset", "new-offset"}

// tableAt returns the table that a line starts, or nil. Kafka's export has no header, and starts with a row.
func tableAt(line string) (t *table, isHeader bool) {
	t = &table{split: func(line string) ([]string, error) { return strings.Fields(line), nil }}
	separator := strings.IndexAny(line, ",;\t")
	if separator >= 0 {
		t.split = csvSplitter(rune(line[separator]))
	}
	cells, _ := t.split(line)
	for _, cell := range cells {
		t.names = append(t.names, strings.ToLower(strings.TrimSpace(cell)))
	}
	for _, name := range offsetColumns {
		if at := slices.Index(t.names, name); at >= 0 && slices.Contains(t.names, "topic") && slices.Contains(t.names, "partition") {
			t.names[at] = "committed"
			// The columns up to the lag are one word each, and show that the offset was not cut short.
			if lag := slices.Index(t.names, "lag"); name == "current-offset" && separator < 0 && lag > at {
				t.names, t.moreColumns = t.names[:lag+1], true
			}
			return t, true
		}
	}
	if len(cells) < 3 || len(cells) > 4 {
		return nil, false
	}
	if _, err := strconv.ParseInt(t.names[len(cells)-1], 10, 64); err != nil {
		return nil, false
	}
	t.names = []string{"group", "topic", "partition", "committed"}[4-len(cells):]
	return t, false
}

func (t *table) fields(line string) (map[string]string, error) {
	cells, err := t.split(line)
	switch {
	case err != nil:
		return nil, fmt.Errorf("is not valid CSV: %w", err)
	case len(cells) < len(t.names), len(cells) > len(t.names) && !t.moreColumns:
		return nil, fmt.Errorf("has %d columns, not %d", len(cells), len(t.names))
	}
	fields := map[string]string{}
	for column, name := range t.names {
		cell := strings.TrimSpace(cells[column])
		if cell == "-" {
			cell = ""
		}
		fields[name] = strings.TrimPrefix(cell, "'") // our CSV guards cells against spreadsheets
	}
	return fields, nil
}

func csvSplitter(separator rune) func(string) ([]string, error) {
	return func(line string) ([]string, error) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
		cells, err := reader.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, parseErr.Err
		}
		return cells, err
	}
}
