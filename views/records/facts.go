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

const labelWidth = 9

func labelled(width int, label string, text ui.Text) []ui.Text {
	if len(text) == 0 {
		return nil
	}
	return ui.Hang(width, ui.Dim(label).Fit(labelWidth), text)
}

// storageLines say how a record was written, and where it lies.
func storageLines(r *records.Row, width int) []ui.Text {
	lines := []ui.Text{ui.Rule(width, nil, nil)}
	add := func(label string, text ui.Text) { lines = append(lines, labelled(width, label, text)...) }
	add("batch", ui.Facts(batchOffsets(r.Batch), batchFacts(r.Batch), ui.Plain(fmt.Sprintf("format v%d", r.Batch.Magic))))
	add("producer", producerFacts(r))
	if !r.Batch.Control {
		add("txn", transactionCell(r))
	}
	if r.Batch.Segment != "" {
		add("file", ui.Plain(fmt.Sprint(r.Batch.Segment, " at byte ", r.Batch.Position)))
	}
	return lines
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

// headerTexts are for one line. A stack trace goes first, as its root cause, since it says the most.
func headerTexts(headers []record.Header, width int) (texts []ui.Text) {
	for _, h := range headers[:min(len(headers), width)] {
		name := serde.Decoded{Kind: serde.Text, Data: []byte(strings.ToValidUTF8(h.Key, "\uFFFD"))}
		value, isTrace := causeOf(serde.Header(h))
		text, at := ui.Cat(ui.Styled(themes.Name, name.Preview(width)), ui.Dim("="), decodedPreview(value, width)), len(texts)
		if isTrace {
			at = 0
		}
		texts = slices.Insert(texts, at, text)
	}
	return texts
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
