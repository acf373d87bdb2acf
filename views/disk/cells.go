package disk

import (
	"fmt"
	"strconv"
	"time"

	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka/record"
	"kwhere/logreader"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// numberCell has no commas, so that it reads as in file names and in Kafka's own tools. Kafka's -1 is left out.
func numberCell[N human.Integer](n N) ui.Text {
	if int64(n) < 0 {
		return nil
	}
	return ui.Plain(strconv.FormatInt(int64(n), 10))
}

func timeText(ms int64) string {
	if ms == record.NoTimestamp {
		return "none"
	}
	return when.Format(time.UnixMilli(ms))
}

// timeCell leaves the zone out, for room.
func timeCell(ms int64) ui.Text {
	if ms == record.NoTimestamp {
		return ui.Dim("none")
	}
	return ui.Plain(human.TimestampCell(ms))
}

func ageCell(written time.Time) ui.Text {
	switch age := time.Since(written); {
	case written.IsZero():
		return kit.Missing(nil)
	case age < 10*time.Second:
		return ui.Dim("just now")
	default:
		return ui.Dim(human.Duration(age) + " ago")
	}
}

func previewCell(data []byte, width int) ui.Text {
	if len(data) == 0 {
		return ui.Dim(serde.Detect(data).Preview(width))
	}
	return ui.Plain(serde.Detect(data).Preview(width))
}

// storedOffsets leaves open the start of an old wrapper, which only its content tells.
func storedOffsets(b *logreader.Batch) string {
	switch b.BaseOffset {
	case b.LastOffset:
		return fmt.Sprint(b.LastOffset)
	case -1:
		return fmt.Sprint("…", b.LastOffset)
	}
	return fmt.Sprint(b.BaseOffset, "-", b.LastOffset)
}

// batchKind names what sets a batch apart from plain data.
func batchKind(b *logreader.Batch) ui.Text {
	var kind, format, codec ui.Text
	switch marker, isMarker := b.Marker(); {
	case isMarker:
		kind = ui.Accent(marker.Type.String() + " marker")
	case b.Count == 0:
		kind = ui.Dim("emptied")
	case b.Outcome == record.Committed:
		kind = ui.Good("committed")
	case b.Outcome == record.Aborted:
		kind = ui.Warning("aborted")
	case b.Outcome != record.NoTransaction:
		kind = ui.Warning("transaction " + string(b.Outcome))
	case b.Transactional:
		kind = ui.Plain("transactional")
	}
	if b.Magic < 2 {
		format = ui.Dim(fmt.Sprint("v", b.Magic))
	}
	if b.Codec != record.NoCompression {
		codec = ui.Dim(b.Codec.String())
	}
	return ui.Join(ui.Space(1), kind, format, codec)
}

func findingRole(f *logreader.Finding) themes.Role {
	if f.Damage() {
		return themes.Bad
	}
	return themes.Dim
}
