package records

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// maxExported is how much of a key or a value goes into an exported table. S and the command give all of it.
const maxExported = 10_000

func exportedTime(r *records.Row) string {
	if r.Timestamp == record.NoTimestamp {
		return ""
	}
	return human.Timestamp(r.Timestamp)
}

func exportedKey(r *records.Row) string {
	if r.Batch.Control {
		return ""
	}
	return r.DecodedKey.Preview(maxExported)
}

func exportedValue(r *records.Row) string {
	if r.Batch.Control {
		return valuePreview(r, maxExported).String()
	}
	return r.DecodedValue.Preview(maxExported)
}

// placeActions lead to the selected record's partition and its leader, and export the list.
func (v *screen) placeActions() (actions []ui.Action) {
	if row, ok := v.list.table.Selected(); ok && v.Live != nil && v.logPath == "" {
		partition, _ := v.Live.State.Latest().Value.Partition(row.Batch.TopicPartition)
		actions = append(actions, kit.Quiet(v.ToPartition("o", row.Batch.TopicPartition)), v.ToLeader(partition))
	}
	return append(actions, v.exportAction(v.command, v.window.Unread))
}

func (v *screen) exportAction(command func() []string, unread error) ui.Action {
	export := v.list.table.ExportAction(v.Shell)
	ask := export.Run
	export.Run = func() {
		v.list.table.Command = command
		v.list.table.Caveats = func(width int) []ui.Text {
			return append(ui.Alert(width, themes.Warning, "these are only the records around the cursor"),
				kit.ErrorAlert(width, themes.Warning, "incomplete: ", unread)...)
		}
		ask()
	}
	return export
}

// formatFlags has a command decode as a screen does.
func formatFlags(decoder *serde.Decoder) (flags []string) {
	key, value := decoder.Formats()
	if key != (serde.Format{}) {
		flags = append(flags, "--key-format", key.String())
	}
	if value != (serde.Format{}) {
		flags = append(flags, "--value-format", value.String())
	}
	return flags
}

// command prints the records from the time of the oldest row to that of the newest.
func (v *screen) command() []string {
	arguments, name := []string{"consume"}, v.topic
	switch {
	case v.logPath != "":
		arguments, name = []string{"log", "dump"}, v.logPath
	case v.browser.Uncommitted:
		arguments = append(arguments, "--isolation", "uncommitted")
	}
	if v.partition != nil && v.logPath == "" {
		arguments = append(arguments, "--partition", fmt.Sprint(*v.partition))
	}
	if rows := v.list.table.Rows(); len(rows) > 0 {
		byTime := func(a, b *records.Row) int { return cmp.Compare(a.Timestamp, b.Timestamp) }
		format := func(millis int64) string { return time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z") }
		if oldest := slices.MinFunc(rows, byTime).Timestamp; oldest >= 0 {
			arguments = append(arguments, "--from", format(oldest), "--to", format(slices.MaxFunc(rows, byTime).Timestamp+1))
		}
	}
	return slices.Concat(arguments, formatFlags(v.RecordDecoder(v.topic)), []string{"--", name})
}
