package groups

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/text/lazyregexp"
	"kwhere/kafka"
)

// Saved is a group's commits as a file holds them.
type Saved struct {
	// Group is empty if the file names none.
	Group string
	// Offsets holds [NoCommit] for a partition that had none.
	Offsets kafka.Offsets
	// Share is as in [Target]. No file says it.
	Share bool
	// skipped names the file's other groups.
	skipped []string
}

// Backup returns the commits as they were before the plan, if it changes any.
func (p *Plan) Backup() (saved Saved, ok bool) {
	saved.Offsets, saved.Share = kafka.Offsets{}, p.share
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
// the three formats, or what kafka-consumer-groups.sh describes or exports.
// Of a file with several groups it takes the named one.
func ParseSaved(text []byte, group string) (Saved, error) {
	text = change.StripComments(text)
	parse := columnRows
	if trimmed := bytes.TrimSpace(text); bytes.HasPrefix(trimmed, []byte("{")) || bytes.HasPrefix(trimmed, []byte("[")) {
		parse = jsonRows
	}
	rows, err := parse(text)
	if err != nil {
		return Saved{}, change.InputErrorf("%w", err)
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
			return Saved{}, change.InputErrorf("line %d: %w", row.line, err)
		}
	}
	names := slices.Sorted(maps.Keys(byGroup))
	switch {
	case len(names) == 0:
		return Saved{}, change.InputErrorf("it holds no offsets")
	case len(names) == 1:
		return Saved{Group: names[0], Offsets: byGroup[names[0]]}, nil
	case byGroup[group] == nil || byGroup[""] != nil:
		return Saved{}, change.InputErrorf("it holds the offsets of several groups (%s), and it is unclear which are meant for %s",
			change.Some(names), group)
	}
	others := slices.DeleteFunc(names, func(name string) bool { return name == group })
	return Saved{Group: group, Offsets: byGroup[group], skipped: others}, nil
}

func (r savedRow) addTo(byGroup map[string]kafka.Offsets) error {
	for _, name := range []string{"topic", "partition", "committed"} {
		if value, there := r.fields[name]; !there || value == "" && name != "committed" {
			return fmt.Errorf("%q is missing", name)
		}
	}
	// Tools for tables write a column that has gaps as floats.
	number, err := strconv.ParseUint(strings.TrimSuffix(r.fields["partition"], ".0"), 10, 31)
	if err != nil {
		return numberError("partition", r.fields["partition"])
	}
	offset := NoCommit
	if text := r.fields["committed"]; text != "" {
		offset, err = strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
		if err != nil || offset < 0 {
			return numberError("offset", text)
		}
	}
	group, p := r.fields["group"], kafka.TopicPartition{Topic: r.fields["topic"], Partition: int32(number)}
	if earlier, repeated := byGroup[group][p]; repeated && earlier != offset {
		return fmt.Errorf("%s has another offset on an earlier line", p)
	}
	if byGroup[group] == nil {
		byGroup[group] = kafka.Offsets{}
	}
	byGroup[group][p] = offset
	return nil
}

// formatted is a number with an exponent, which may have lost digits, or with marks between its thousands.
var formatted = lazyregexp.New(`^\d[\d.,]*[eE]\+\d+$|^\d{1,3}([.,'\pZ]\d{3})+$`)

func numberError(what, text string) error {
	if formatted.MatchString(text) {
		return fmt.Errorf("the %s %q was formatted by a spreadsheet: use the original file, or save the column as plain digits", what, text)
	}
	return fmt.Errorf("the %s %q is not a whole number, 0 or more", what, text)
}
