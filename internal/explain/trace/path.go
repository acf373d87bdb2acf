package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// Path is the record's way, a step a line: key, route, batch, partition, offset, expiry and disk.
func (s Story) Path() []evidence.Line {
	if !s.HasRecord() {
		return []evidence.Line{s.partitionLine(), s.offsetLine()}
	}
	return slices.Concat(
		[]evidence.Line{keyLine(s.key(), s.Record.Key), s.valueLine()}, s.routeLines(), s.elsewhere(),
		[]evidence.Line{s.batchLine(), s.partitionLine(), s.offsetLine()}, s.blockerLines(), s.expiryLines(), s.diskLines())
}

// keyLine shows a key with its bytes, which are what is hashed.
func keyLine(text string, key []byte) evidence.Line {
	const maxBytes = 64
	line := evidence.Line{Label: "key", Text: text, Clip: true}
	if key != nil {
		line.Aside = evidence.Facts(human.Plural(len(key), "byte"), fmt.Sprintf("% x", key[:min(len(key), maxBytes)]))
	}
	if len(key) > maxBytes {
		line.Aside += " …"
	}
	return line
}

func (s Story) valueLine() evidence.Line {
	if s.Record.Value == nil {
		return evidence.Line{Label: "value", Text: "null", Aside: "a tombstone: compaction removes the key"}
	}
	return evidence.Line{Label: "value", Text: s.Value.Preview(400), Clip: true}
}

func (s Story) routeLines() []evidence.Line {
	line := evidence.Line{Label: "route"}
	kinds := s.RoutedBy()
	switch {
	case s.Partitions == 1:
		line.Text = "the topic's only partition"
		return []evidence.Line{line}
	case s.Record.Key == nil:
		line.Text, line.Aside = "no key, so nothing was hashed", "the producer was free to choose"
		return []evidence.Line{line}
	case len(kinds) == 0:
		line.Text, line.Tone = "not where its key hashes to: "+s.misrouteCause(), evidence.Warning
		return []evidence.Line{line, {Aside: picks(s.Record.Key, s.Partitions, nil)}}
	}
	choice, _ := kinds[0].ByKey(s.Record.Key, s.Partitions)
	clients := make([]string, len(kinds))
	for i, kind := range kinds {
		clients[i] = kind.Client()
	}
	line.Text, line.Tone = fmt.Sprintf("%s, as %s would route it", choice, evidence.And(clients)), evidence.Good
	if others := picks(s.Record.Key, s.Partitions, kinds); others != "" {
		if kinds[0] != partitioner.Murmur2 {
			others, line.Tone = others+" · one key can agree by chance", evidence.Neutral
		}
		return []evidence.Line{line, {Aside: others}}
	}
	return []evidence.Line{line}
}

// picks says where the other clients would put a key.
func picks(key []byte, partitions int, except []partitioner.Kind) string {
	var parts []string
	verb := " would pick "
	for _, kind := range partitioner.Hashing() {
		if choice, ok := kind.ByKey(key, partitions); ok && !slices.Contains(except, kind) {
			parts, verb = append(parts, fmt.Sprint(kind.Client(), verb, choice.Partition)), " "
		}
	}
	return strings.Join(parts, ", ")
}

// misrouteCause suggests why a key is not where it hashes to. It names no earlier partition count, since one key fits some count by chance.
func (s Story) misrouteCause() string {
	if len(s.Record.Key) == 0 {
		return "librdkafka sends the empty key anywhere"
	}
	return "did the topic grow? An audit can tell"
}

func (s Story) elsewhere() []evidence.Line {
	const maxNamed = 3
	if s.Search == nil || len(s.Search.Sightings) < 2 {
		return nil
	}
	var places []string
	for _, other := range s.Search.Sightings[1:] {
		places = append(places, fmt.Sprintf("%s-%d at %d", s.Topic, other.Partition, other.Offset))
	}
	return []evidence.Line{{Label: "also in", Text: evidence.Some(places, maxNamed) + ", so this key's order is not kept",
		Tone: evidence.Warning}}
}

func (s Story) batchLine() evidence.Line {
	b := s.Record.Batch
	var records, codec, producer, transaction string
	if b.Count >= 0 {
		records = human.Plural(b.Count, "record")
	}
	if b.Count > 1 {
		records += fmt.Sprintf(" (%d to %d)", b.BaseOffset, b.LastOffset)
	}
	if b.Codec != record.NoCompression {
		codec = b.Codec.String()
	}
	if b.ProducerID >= 0 {
		producer = fmt.Sprint("producer ", b.ProducerID)
	}
	if b.Outcome != record.NoTransaction {
		transaction = "transaction " + string(b.Outcome)
	}
	return evidence.Line{Label: "batch", Text: evidence.Facts(records, human.Bytes(b.Size), codec, producer, transaction)}
}

func (s Story) partitionLine() evidence.Line {
	line := evidence.Line{Label: "partition", Text: fmt.Sprintf("%s · leader %d · ISR %s", s.TopicPartition, s.Leader, human.IDs(s.ISR))}
	if s.UnderReplicated() {
		behind := slices.DeleteFunc(slices.Clone(s.Replicas), func(id int32) bool { return slices.Contains(s.ISR, id) })
		line.Text, line.Tone = line.Text+" · out of sync: "+human.IDs(behind), evidence.Warning
	}
	return line
}

func (s Story) offsetLine() evidence.Line {
	line := evidence.Line{Label: "offset", Text: fmt.Sprint(s.Offset), Aside: fmt.Sprintf("log from %d to %d", s.Start, s.End-1)}
	if s.Start >= s.End {
		line.Aside = "the log is empty"
	}
	if s.Unreplicated() {
		line.Aside = fmt.Sprintf("high watermark %d, leader's log end %d", s.End, s.LogEnd)
	}
	if s.HasRecord() && s.Record.Timestamp != record.NoTimestamp {
		at := time.UnixMilli(s.Record.Timestamp)
		line.Text += " · " + human.Moment(at, s.Now)
		if age := s.Now.Sub(at); age >= 0 {
			line.Text += ", " + human.Duration(age) + " ago"
		}
	}
	return line
}

// blockerLines names the transaction where the verdict is about something else.
func (s Story) blockerLines() []evidence.Line {
	outcome := s.Record.Batch.Outcome
	if s.Blocker == nil || outcome != record.StillOpen && outcome != record.Aborted && !s.Unreplicated() {
		return nil
	}
	return []evidence.Line{{Label: "held by", Text: s.Blocker.String()}}
}

func (s Story) expiryLines() []evidence.Line {
	if s.Expiry == nil {
		return nil
	}
	return s.Expiry.Lines(s.Now)
}

func (s Story) diskLines() []evidence.Line {
	var lines []evidence.Line
	for _, c := range s.Copies {
		lines = append(lines, c.line(s.Leader))
	}
	switch {
	case s.State != Present:
		return nil
	case s.Remote() && !slices.ContainsFunc(s.Copies, func(c Copy) bool { return !errors.Is(c.Err, ErrRemote) }):
		lines = []evidence.Line{{Text: "in remote storage", Aside: fmt.Sprintf("the leader's disk starts at offset %d", s.LocalStart)}}
	case !s.HasLogDirs:
		lines = []evidence.Line{{Aside: "unknown: give a broker's --log-dir to see segment and byte"}}
	case len(lines) == 0:
		lines = []evidence.Line{{Aside: "unknown: no log directory at hand is of broker " +
			strings.ReplaceAll(human.IDs(s.Replicas), " ", " or ")}}
	}
	lines[0].Label = "disk"
	return lines
}

func (c Copy) line(leader int32) evidence.Line {
	who := fmt.Sprint("broker ", c.Broker)
	switch {
	case c.Broker == kafka.NoBroker:
		who = c.Dir
	case c.Err != nil:
		who += " in " + c.Dir
	case c.Broker == leader:
		who = fmt.Sprint("leader ", c.Broker)
	}
	if errors.Is(c.Err, ErrRemote) {
		return evidence.Line{Text: fmt.Sprint(who, " ", c.Err)}
	}
	if c.Err != nil {
		return evidence.Line{Text: fmt.Sprint(who, " ", c.Err), Tone: evidence.Warning}
	}
	entry := "scanned from 0"
	if c.IndexEntry >= 0 {
		entry = fmt.Sprint("index entry ", c.IndexEntry)
	}
	return evidence.Line{Text: evidence.Facts(who, c.Segment, entry, fmt.Sprint("byte ", c.Position))}
}

// Groups has a row for each of the trace's readers.
func (s Story) Groups() evidence.Table {
	table := evidence.Table{Title: "groups that read " + s.Topic,
		Columns: []evidence.Column{{Title: "GROUP"}, {Title: "OWNER"}, {Title: "COMMITTED", Numeric: true}, {Title: "THIS OFFSET"}}}
	for _, r := range s.Readers {
		standing, _ := s.Standing(r)
		table.Rows = append(table.Rows, []string{r.Label(), r.Owner(), r.Commit(), standing})
	}
	return table
}

// Missed shows what a search without a sighting looked for, and where such a record would go.
func (s Search) Missed(text string, key []byte) []evidence.Line {
	lines := []evidence.Line{keyLine(text, key)}
	if s.Partitions > 1 {
		lines = append(lines, evidence.Line{Label: "route", Text: picks(key, s.Partitions, nil)})
	}
	return lines
}
