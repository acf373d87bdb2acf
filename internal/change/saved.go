package change

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwhere/kafka"
)

// Saved is a group's commits as a file holds them.
type Saved struct {
	// Group is empty if the file names none.
	Group string
	// Offsets holds [NoCommit] for a partition that had none.
	Offsets kafka.Offsets
}

// Backup returns the commits as they were before the plan, if it changes any.
func (p *Plan) Backup() (saved Saved, ok bool) {
	saved.Offsets = kafka.Offsets{}
	for _, commit := range p.Commits {
		saved.Group, saved.Offsets[commit.TopicPartition] = commit.Group, commit.Old
	}
	return saved, len(p.Commits) > 0
}

// String is in a form that [ParseSaved] reads.
func (s Saved) String() string {
	var text strings.Builder
	for _, p := range sortedPartitions(s.Offsets) {
		row := struct {
			Group     string `json:"group"`
			Topic     string `json:"topic"`
			Partition int32  `json:"partition"`
			Committed *int64 `json:"committed"`
		}{Group: s.Group, Topic: p.Topic, Partition: p.Partition}
		if offset := s.Offsets[p]; offset != NoCommit {
			row.Committed = &offset
		}
		_ = json.NewEncoder(&text).Encode(row) // neither the row nor the writer can fail
	}
	return text.String()
}

// savedRow is one entry of a file, by lower-case column name. Null is empty.
type savedRow struct {
	line   int
	fields map[string]string
}

// ParseSaved reads what owners, a reset or a group's deletion printed, in any of
// the three formats, or the CSV that kafka-consumer-groups.sh exports. Of a file
// with several groups it takes the named one.
func ParseSaved(text []byte, group string) (Saved, error) {
	parse := columnRows
	if trimmed := bytes.TrimSpace(text); bytes.HasPrefix(trimmed, []byte("{")) || bytes.HasPrefix(trimmed, []byte("[")) {
		parse = jsonRows
	}
	rows, err := parse(text)
	if err != nil {
		return Saved{}, InputError{err}
	}
	// An idle member has a row without a partition. ZooKeeper's group of the same name is another group.
	rows = slices.DeleteFunc(rows, func(r savedRow) bool {
		_, listed := r.fields["partition"]
		return listed && r.fields["topic"] == "" && r.fields["partition"] == ""
	})
	inZooKeeper := func(r savedRow) bool { return r.fields["source"] == "zookeeper" }
	if others := slices.DeleteFunc(slices.Clone(rows), inZooKeeper); len(others) > 0 {
		rows = others
	}
	byGroup := map[string]kafka.Offsets{}
	for _, row := range rows {
		if err := row.addTo(byGroup); err != nil {
			return Saved{}, inputErrorf("line %d: %w", row.line, err)
		}
	}
	switch names := slices.Sorted(maps.Keys(byGroup)); {
	case len(names) == 0:
		return Saved{}, inputErrorf("it holds no offsets")
	case len(names) == 1:
		return Saved{names[0], byGroup[names[0]]}, nil
	case byGroup[group] == nil || byGroup[""] != nil:
		return Saved{}, inputErrorf("it holds the offsets of several groups (%s), and it is unclear which are meant for %s", some(names), group)
	}
	return Saved{group, byGroup[group]}, nil
}

func (r savedRow) addTo(byGroup map[string]kafka.Offsets) error {
	for _, name := range []string{"topic", "partition", "committed"} {
		if value, there := r.fields[name]; !there || value == "" && name != "committed" {
			return fmt.Errorf("%q is missing", name)
		}
	}
	number, err := strconv.ParseUint(r.fields["partition"], 10, 31)
	if err != nil {
		return fmt.Errorf("the partition %q is no whole number from 0 up", r.fields["partition"])
	}
	offset := NoCommit
	if text := r.fields["committed"]; text != "" {
		if offset, err = strconv.ParseInt(text, 10, 64); err != nil || offset < 0 {
			return fmt.Errorf("the offset %q is no whole number from 0 up", text)
		}
	}
	group, p := r.fields["group"], kafka.TopicPartition{Topic: r.fields["topic"], Partition: int32(number)}
	if earlier, repeated := byGroup[group][p]; repeated && earlier != offset {
		return fmt.Errorf("%s has another offset further up", p)
	}
	if byGroup[group] == nil {
		byGroup[group] = kafka.Offsets{}
	}
	byGroup[group][p] = offset
	return nil
}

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
		if strings.TrimSpace(strings.Trim(line, ",; \t\r")) == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "kwhere: ") {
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
