package views

import (
	"errors"
	"fmt"
	"time"

	"kwhere/internal/human"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

// feedNotice says what is wrong with a feed, or nothing. Loading, denied,
// unsupported, stale and incomplete each read differently.
func feedNotice[T any](width int, snapshot live.Snapshot[T]) []ui.Text {
	err := snapshot.Err
	switch {
	case err == nil && !snapshot.Loaded():
		return []ui.Text{ui.Dim("  loading…")}
	case err == nil:
		return nil
	case !snapshot.Stale:
		return ui.Alert(width, themes.Warning, "incomplete: "+err.Error())
	case snapshot.Loaded():
		return ui.Alert(width, themes.Bad, fmt.Sprintf("stale, %s old: %v", human.Duration(time.Since(snapshot.At)), err))
	case errors.Is(err, kafka.ErrDenied), errors.Is(err, errors.ErrUnsupported):
		return ui.Alert(width, themes.Warning, err.Error())
	}
	return ui.Alert(width, themes.Bad, err.Error()+"\nkwhere keeps trying.")
}

// missing is a cell whose value could not be read.
func missing(err error) ui.Text {
	switch {
	case errors.Is(err, kafka.ErrDenied):
		return ui.Dim("denied")
	case err != nil:
		return ui.Dim("?")
	}
	return ui.Dim("·")
}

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

// errorAlert is nothing for a nil error.
func errorAlert(width int, role themes.Role, lead string, err error) []ui.Text {
	if err == nil {
		return nil
	}
	return ui.Alert(width, role, lead+err.Error())
}
