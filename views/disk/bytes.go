package disk

import (
	"cmp"
	"fmt"
	"strings"

	"kwhere/kafka/record"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
)

// byteField is a field of a binary layout, and what it says.
type byteField struct {
	size        int
	name, value string
}

// fieldDump is a hex view of a file's bytes: a line for each field, then the rest in rows.
type fieldDump struct {
	position int64
	data     []byte
	fields   []byteField
}

func batchDump(b *logreader.Batch) fieldDump { return fieldDump{b.Position, b.Bytes, batchLayout(b)} }

// batchLayout follows the order of the header on disk.
func batchLayout(b *logreader.Batch) []byteField {
	length, crc := byteField{4, "length", fmt.Sprint(b.Size - 12)}, byteField{4, "CRC", fmt.Sprint(b.CRC, ", matches")}
	format := byteField{1, "format", fmt.Sprint("v", b.Magic)}
	if b.Magic < 2 {
		fields := []byteField{{8, "offset", fmt.Sprint(b.LastOffset)}, length, crc, format, {1, "attributes", batchAttributes(b)}}
		if b.Magic == 1 {
			fields = append(fields, byteField{8, "time", timeText(b.MaxTimestamp)})
		}
		return fields
	}
	firstTime := "first time"
	if b.DeleteHorizon {
		firstTime = "delete horizon"
	}
	return []byteField{
		{8, "base offset", fmt.Sprint(b.BaseOffset)}, length, {4, "leader epoch", fmt.Sprint(b.LeaderEpoch)}, format, crc,
		{2, "attributes", batchAttributes(b)}, {4, "last offset", fmt.Sprintf("+%d = %d", b.LastOffset-b.BaseOffset, b.LastOffset)},
		{8, firstTime, timeText(b.BaseTimestamp)}, {8, "latest time", timeText(b.MaxTimestamp)},
		{8, "producer id", fmt.Sprint(b.ProducerID)}, {2, "producer epoch", fmt.Sprint(b.ProducerEpoch)},
		{4, "first sequence", fmt.Sprint(b.BaseSequence)}, {4, "records", fmt.Sprint(b.Count)},
	}
}

func batchAttributes(b *logreader.Batch) string {
	var words []string
	add := func(set bool, word string) {
		if set {
			words = append(words, word)
		}
	}
	add(b.Codec != record.NoCompression, b.Codec.String())
	add(b.LogAppendTime, "LogAppendTime")
	add(b.Transactional, "transactional")
	add(b.Control, "control")
	add(b.DeleteHorizon, "delete horizon")
	return cmp.Or(strings.Join(words, ", "), "none")
}

func (d fieldDump) headerSize() (size int) {
	for _, field := range d.fields {
		size += field.size
	}
	return size
}

func (d fieldDump) gutter() int { return len(fmt.Sprint(d.position + int64(len(d.data)))) }

// perRow gives a byte three cells in hex and one as text.
func (d fieldDump) perRow(width int) int {
	if width >= d.gutter()+3+16*4 {
		return 16
	}
	return 8
}

func (d fieldDump) lineCount(width int) int {
	return len(d.fields) + (len(d.data)-d.headerSize()+d.perRow(width)-1)/d.perRow(width)
}

// line makes one line only, since a batch may have millions.
func (d fieldDump) line(i, width int) ui.Text {
	start := 0
	for _, field := range d.fields[:min(i, len(d.fields))] {
		start += field.size
	}
	if i < len(d.fields) {
		field := d.fields[i]
		return ui.Cat(d.hex(start, field.size, 8, themes.Number), ui.Dim(field.name).Fit(16), ui.Plain(field.value))
	}
	perRow := d.perRow(width)
	start += (i - len(d.fields)) * perRow
	text := make([]byte, min(perRow, len(d.data)-start))
	for j := range text {
		text[j] = d.data[start+j]
		if text[j] < ' ' || text[j] > '~' {
			text[j] = '.'
		}
	}
	return ui.Cat(d.hex(start, len(text), perRow, themes.Plain), ui.Styled(themes.String, string(text)))
}

func (d fieldDump) hex(start, length, room int, role themes.Role) ui.Text {
	return ui.Cat(ui.Dim(fmt.Sprint(d.position+int64(start))).Right(d.gutter()), ui.Space(2),
		ui.Styled(role, fmt.Sprintf("% x", d.data[start:start+length])).Fit(3*room+1))
}

// render draws the part in view of some lines and the dump below them.
func (d fieldDump) render(pager *ui.Pager, intro []ui.Text, width, height int) (lines []ui.Text) {
	from, to := pager.Window(len(intro)+d.lineCount(width), height)
	for i := from; i < to; i++ {
		if i < len(intro) {
			lines = append(lines, intro[i])
		} else {
			lines = append(lines, d.line(i-len(intro), width))
		}
	}
	return lines
}
