package views

import (
	"time"

	"kwhere/internal/human"
	"kwhere/internal/live"
	"kwhere/themes"
	"kwhere/ui"
)

// isOld reports a value whose last poll failed, or whose next one hangs: a feed
// learns of that only at the time-out. A screen just opened gets a moment to catch up.
func isOld[T any](snapshot live.Snapshot[T], pace time.Duration, opened time.Time) bool {
	const patience, moment = 3 * time.Second, time.Second
	return snapshot.Loaded() && (snapshot.Stale || time.Since(snapshot.At) > pace+patience && time.Since(opened) > moment)
}

// ageNotice keeps old figures from passing for fresh ones.
func ageNotice(width int, what string, read time.Time) []ui.Text {
	return ui.Alert(width, themes.Warning, what+" are "+human.Duration(time.Since(read))+" old: the brokers have not answered since")
}
