package records

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// detail shows all of a record. It lays a record out once, and colours only the lines in view.
type detail struct {
	pager ui.Pager
	hex   bool

	row   *records.Row
	width int
	facts []ui.Text
	value valueLines
}

func (d *detail) actions() []ui.Action {
	toggle := kit.Do("x", "hex", "show the value's bytes", func() { d.hex, d.row = !d.hex, nil })
	if d.hex {
		toggle.Label, toggle.Help = "decoded", "show the value decoded"
	}
	return append(d.pager.Actions(), toggle)
}

func (d *detail) render(row *records.Row, width, height int) []ui.Text {
	if row != d.row {
		d.pager = ui.Pager{}
	}
	if row != d.row || width != d.width {
		d.row, d.width, d.facts = row, width, factLines(row, width)
		d.value = layOutValue(row.DecodedValue, d.hex || row.Batch.Control, width)
	}
	from, to := d.pager.Window(len(d.facts)+d.value.count, height-1)
	var position ui.Text
	if total := len(d.facts) + d.value.count; to-from < total {
		position = ui.Dim(fmt.Sprintf("%s-%s of %s", human.Count(from+1), human.Count(to), human.Plural(total, "line")))
	}
	lines := []ui.Text{ui.Rule(width, ui.Strong(row.Place()), position)}
	for i := from; i < to; i++ {
		if i < len(d.facts) {
			lines = append(lines, d.facts[i])
		} else {
			lines = append(lines, d.value.line(i-len(d.facts)))
		}
	}
	return lines
}

// factLines is all that stands above the value.
func factLines(r *records.Row, width int) (lines []ui.Text) {
	const labelWidth, maxHeaders, maxWidth = 10, 500, 2000
	add := func(label string, text ui.Text) {
		if len(text) > 0 {
			lines = append(lines, ui.Hang(width, ui.Dim(label).Fit(labelWidth), text)...)
		}
	}
	if r.Batch.Control {
		add("marker", ui.Plain(r.Marker()))
	} else {
		var format ui.Text
		if len(r.Key) > 0 {
			format = ui.Dim(r.DecodedKey.Label() + " · " + human.Bytes(len(r.Key)))
		}
		add("key", ui.Facts(decodedPreview(r.DecodedKey, maxWidth), format))
		lines = append(lines, decodingRemarks(r.DecodedKey, width)...)
	}
	add("time", timeText(r))
	for _, h := range r.Headers[:min(len(r.Headers), maxHeaders)] {
		add("header", headerText(h, maxWidth))
	}
	if more := len(r.Headers) - maxHeaders; more > 0 {
		add("", ui.Dim("and "+human.Plural(more, "more header")+", which S saves"))
	}
	add("batch", ui.Facts(batchOffsets(r.Batch), batchFacts(r.Batch), ui.Plain(fmt.Sprintf("format v%d", r.Batch.Magic))))
	add("producer", producerFacts(r))
	if !r.Batch.Control {
		add("txn", transactionCell(r))
	}
	if r.Batch.Segment != "" {
		add("file", ui.Plain(fmt.Sprint(r.Batch.Segment, " at byte ", r.Batch.Position)))
	}
	return slices.Concat(lines, []ui.Text{ui.Rule(width, ui.Plain("value"), valueLabel(r))}, decodingRemarks(r.DecodedValue, width))
}

func timeText(r *records.Row) ui.Text {
	if r.Timestamp == record.NoTimestamp {
		return ui.Dim("none")
	}
	source := "set by the producer"
	if r.Batch.LogAppendTime || r.Batch.Control {
		source = "set by the broker"
	}
	return ui.Facts(ui.Plain(human.Timestamp(r.Timestamp)), ui.Dim(source))
}

func headerText(h record.Header, width int) ui.Text {
	name := serde.Decoded{Kind: serde.Text, Data: []byte(strings.ToValidUTF8(h.Key, "\uFFFD"))}
	return ui.Cat(ui.Styled(themes.Name, name.Preview(width)), ui.Dim("="), decodedPreview(serde.Header(h), width))
}

func batchOffsets(b *records.Batch) ui.Text {
	if b.BaseOffset < 0 || b.BaseOffset == b.LastOffset {
		return nil
	}
	return ui.Plain("offsets " + human.Count(b.BaseOffset) + " to " + human.Count(b.LastOffset))
}

func batchFacts(b *records.Batch) ui.Text {
	size, codec := human.Bytes(b.Size), "uncompressed"
	if b.Count >= 0 {
		size = human.Plural(b.Count, "record") + " in " + size
	}
	if b.Codec != record.NoCompression {
		codec = b.Codec.String()
	}
	return ui.Facts(ui.Plain(size), ui.Plain(codec))
}

func producerFacts(r *records.Row) ui.Text {
	b := r.Batch
	if b.ProducerID < 0 {
		return nil
	}
	facts := ui.Plain(fmt.Sprintf("id %d, epoch %d", b.ProducerID, b.ProducerEpoch))
	if b.BaseSequence < 0 {
		return facts
	}
	const sequences = 1 << 31 // they wrap to 0
	return ui.Facts(facts, ui.Plain(fmt.Sprint("sequence ", (int64(b.BaseSequence)+r.Offset-b.BaseOffset)%sequences)))
}

func decodingRemarks(d serde.Decoded, width int) []ui.Text {
	lines := kit.ErrorAlert(width, themes.Warning, "", d.Err)
	if d.Warning != "" {
		lines = append(lines, ui.Warning(d.Warning).Wrap(width)...)
	}
	if d.Note != "" {
		lines = append(lines, ui.Dim(d.Note).Wrap(width)...)
	}
	return lines
}
