package produce

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/console"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func newSentTable() ui.Table[*console.Entry] {
	type row = *console.Entry
	ended := func(cell func(producer.Result) ui.Text) func(row) ui.Text {
		return func(r row) ui.Text {
			if r.Result.Status == 0 || r.Result.Choice.Rule == 0 {
				return ui.Space(1)
			}
			return cell(r.Result)
		}
	}
	return ui.Table[row]{
		ID:      func(r row) string { return strconv.FormatUint(r.Tag, 10) },
		Words:   func(r row) string { return string(r.Key) + " " + string(r.Value[:min(len(r.Value), 1024)]) },
		Copy:    func(r row) string { return serde.Detect(r.Value).String() },
		Problem: func(r row) bool { return r.Result.Err != nil },
		Columns: []ui.Column[row]{
			{Title: "TIME", Optional: 3, Cell: func(r row) ui.Text { return ui.Dim(human.ClockMillis(r.At)) }},
			{Title: "KEY", Shrink: 8, Names: true, Cell: func(r row) ui.Text { return sentBytes(r.Key, 32) }},
			{Title: "VALUE", Shrink: 8, Optional: 2, Cell: func(r row) ui.Text { return sentBytes(r.Value, 64) }},
			{Title: "RULE", Shrink: 11, Cell: func(r row) ui.Text { return ruleText(r.Result.Choice) }},
			{Title: "PART", Numeric: true, Cell: func(r row) ui.Text {
				if r.Result.Choice.Rule == 0 {
					return nil
				}
				return ui.Accent(strconv.Itoa(int(r.Result.Choice.Partition)))
			}},
			{Title: "OFFSET", Numeric: true, Cell: ended(offsetText)},
			{Title: "STATUS", Cell: func(r row) ui.Text { return statusText(r.Result.Status) }},
			{Title: "BATCH", Optional: 1, Cell: ended(func(r producer.Result) ui.Text { return ui.Dim(reasonPhrase(r.Reason)) })},
			{Title: "TOOK", Numeric: true, Cell: ended(func(r producer.Result) ui.Text { return ui.Plain(human.Duration(r.Latency)) })},
		},
	}
}

func sentBytes(data []byte, width int) ui.Text {
	switch {
	case data == nil:
		return ui.Dim("(null)")
	case len(data) == 0:
		return ui.Dim("(empty)")
	}
	return ui.Plain(serde.Detect(data).Preview(width))
}

func ruleText(choice partitioner.Choice) ui.Text {
	switch choice.Rule {
	case 0:
		return nil
	case partitioner.KeyHash:
		hash, _, _ := strings.Cut(choice.Kind.String(), "-") // the rest is about keyless records
		return ui.Plain("key " + hash)
	case partitioner.Turn:
		return ui.Plain(fmt.Sprintf("turn %d of %d", choice.Turn, choice.Among))
	}
	return ui.Plain(choice.Rule.String())
}

func offsetText(result producer.Result) ui.Text {
	switch {
	case result.Offset != producer.NoOffset:
		return kit.Count(result.Offset)
	case result.Status == producer.StatusFailed:
		return ui.Dim("none")
	}
	return ui.Dim("unknown")
}

func statusText(status producer.Status) ui.Text {
	switch status {
	case 0:
		return ui.Dim("queued")
	case producer.StatusFailed:
		return ui.Bad(status.String())
	case producer.StatusUnknown:
		return ui.Warning(status.String())
	}
	return ui.Good(status.String())
}

// totalsText counts the records of every topic, by status.
func totalsText(totals producer.Totals) ui.Text {
	var facts []ui.Text
	for status, n := range []int64{0: totals.Queued, producer.StatusAcked: totals.Acked,
		producer.StatusSent: totals.Sent, producer.StatusFailed: totals.Failed, producer.StatusUnknown: totals.Unknown} {
		if n > 0 {
			facts = append(facts, ui.Cat(kit.Count(n), ui.Space(1), statusText(producer.Status(status))))
		}
	}
	return ui.Facts(facts...)
}

func (v *Screen) sentLines(width, height int) []ui.Text {
	title := ui.Strong("sent")
	stream, streaming := v.sender.Streaming()
	switch doing, progress := v.sender.Doing(); {
	case streaming && stream.Topic == v.topic:
		title = ui.Facts(title, ui.Accent(fmt.Sprintf("%s, %s so far", rateText(stream.PerSecond), human.Count(stream.Sent))))
	case progress.Total > 0:
		title = ui.Facts(title, ui.Accent(fmt.Sprintf("burst %s of %s", human.Count(progress.Sent), human.Count(progress.Total))))
	case doing != "" && doing != "sending":
		title = ui.Facts(title, ui.Accent(doing))
	}
	totals := v.snapshot.Totals
	totals.Failed += v.history.Refused

	reason := v.failureLines(width)
	counts := totalsText(totals)
	if counts != nil && len(v.sender.screens) > 1 {
		counts = ui.Cat(counts, ui.Dim(" in all topics"))
	}
	if rows := height - 1 - len(reason); rows > 1 {
		return slices.Concat([]ui.Text{ui.Rule(width, title, counts)}, reason, v.sent.Render(width, rows))
	}
	if entry, ok := v.sent.Selected(); ok && entry.Result.Status == producer.StatusAcked && !streaming {
		place := fmt.Sprintf("the last is at offset %d of partition %d", entry.Result.Offset, entry.Result.Choice.Partition)
		title = ui.Facts(title, ui.Plain(place))
	}
	return append([]ui.Text{ui.Rule(width, title, counts)}, reason...)
}

// failureLines says why the record under the cursor was not acknowledged.
func (v *Screen) failureLines(width int) (reason []ui.Text) {
	if entry, ok := v.sent.Selected(); ok && entry.Result.Status == producer.StatusUnknown {
		reason = ui.Alert(width, themes.Warning, "it may have been written: "+entry.Result.Err.Error())
	} else if ok && entry.Result.Err != nil {
		reason = ui.Alert(width, themes.Bad, "not written: "+entry.Result.Err.Error())
	}
	return reason
}

// recordLinks lead on from the record under the cursor, once it has a partition.
func (v *Screen) recordLinks() []ui.Action {
	entry, ok := v.sent.Selected()
	if !ok {
		return nil
	}
	sent := record.Record{Offset: producer.NoOffset, Timestamp: entry.Timestamp.UnixMilli(),
		Key: entry.Key, Value: entry.Value, Headers: entry.Headers}
	if entry.Result.Status == producer.StatusAcked {
		sent.Offset = entry.Result.Offset
	}
	links := v.Links(kit.Record{Topic: v.topic, Partition: entry.Result.Choice.Partition, Record: &sent})
	for i := range links {
		switch {
		case links[i].Writes:
		case entry.Result.Status == 0:
			links[i].Unavailable = "the record is still queued; f flushes it"
		case entry.Result.Status == producer.StatusFailed:
			links[i].Unavailable = "the record was not written"
		}
	}
	if sent.Offset != producer.NoOffset {
		at := kit.Offset{Offset: sent.Offset}
		at.Topic, at.Partition = v.topic, entry.Result.Choice.Partition
		links = append(links, kit.Quiet(kit.Do("m", "record", "open the record among its neighbours", func() { v.Show(at) })))
	}
	return links
}

// emptyHint stands in the list until something is sent.
func (v *Screen) emptyHint() ui.Text {
	if v.last != nil {
		return ui.Dim("↑ recalls what you sent before, last at " + human.Recent(v.lastAt.Local(), time.Now()) + ".")
	}
	return ui.Dim("Type a key and a value, and press enter. {uuid} and {seq} are filled in.")
}
