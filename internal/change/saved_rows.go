package change

import (
	"bytes"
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
			return nil, fmt.Errorf("line %d is no complete JSON object: %w", line, err)
		}
		row := savedRow{line, map[string]string{}}
		for name, value := range object {
			if row.fields[strings.ToLower(name)] = ""; value != nil {
				row.fields[strings.ToLower(name)] = fmt.Sprint(value)
			}
		}
		rows = append(rows, row)
	}
}

// columnRows takes CSV or an aligned table.
func columnRows(text []byte) ([]savedRow, error) {
	var header []string
	var rows []savedRow
	split := func(line string) ([]string, error) { return strings.Fields(line), nil }
	for i, line := range strings.Split(string(text), "\n") {
		if strings.TrimSpace(strings.Trim(line, ",; \t\r")) == "" {
			continue
		}
		first := header == nil
		if at := strings.IndexAny(line, ",;\t"); first && at >= 0 {
			split = csvSplitter(rune(line[at]))
		}
		cells, err := split(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if first {
			var named bool
			if header, named = headerOf(cells); header == nil {
				return nil, fmt.Errorf("line %d names no columns topic, partition and committed: give what 'owners -o json' or an earlier reset printed", i+1)
			} else if named {
				continue
			}
		}
		if len(cells) != len(header) {
			return nil, fmt.Errorf("line %d has %d columns, not %d", i+1, len(cells), len(header))
		}
		row := savedRow{i + 1, map[string]string{}}
		for column, cell := range cells {
			if cell = strings.TrimSpace(cell); cell == "-" {
				cell = ""
			}
			row.fields[header[column]] = strings.TrimPrefix(cell, "'") // our CSV guards cells against spreadsheets
		}
		rows = append(rows, row)
	}
	return rows, nil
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

// headerOf returns the columns' names, and whether the line held them: Kafka's export has none.
func headerOf(cells []string) (names []string, named bool) {
	for _, cell := range cells {
		names = append(names, strings.ToLower(strings.TrimSpace(cell)))
	}
	if slices.Contains(names, "topic") && slices.Contains(names, "partition") && slices.Contains(names, "committed") {
		return names, true
	}
	if _, err := strconv.ParseInt(names[len(names)-1], 10, 64); err != nil || len(names) < 3 || len(names) > 4 {
		return nil, false
	}
	return []string{"group", "topic", "partition", "committed"}[4-len(names):], false
}
