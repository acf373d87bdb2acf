package kit

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

// feedNotice says what is wrong with a feed, or nothing. Loading, denied,
// unsupported, stale and incomplete each read differently. next says what follows a failure.
func feedNotice[T any](width int, snapshot live.Snapshot[T], next string) []ui.Text {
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
	return ui.Alert(width, themes.Bad, err.Error()+"\n"+next)
}

// Missing is a cell whose value could not be read.
func Missing(err error) ui.Text {
	switch {
	case errors.Is(err, kafka.ErrDenied):
		return ui.Dim("denied")
	case err != nil:
		return ui.Dim("?")
	}
	return ui.Dim(ui.Unread)
}

// AgeNotice says how old some figures are.
func AgeNotice(width int, what string, read time.Time) []ui.Text {
	return ui.Alert(width, themes.Warning, what+" are "+human.Duration(time.Since(read))+" old: the brokers have not answered since")
}

// ErrorAlert is nothing for a nil error.
func ErrorAlert(width int, role themes.Role, lead string, err error) []ui.Text {
	if err == nil {
		return nil
	}
	return ui.Alert(width, role, lead+err.Error())
}

// Disagreement names the first differences between the brokers and ZooKeeper, or is nothing.
func Disagreement(width int, differences []string) []ui.Text {
	const maxShown = 2
	if len(differences) == 0 {
		return nil
	}
	text := "the brokers and ZooKeeper disagree: " + strings.Join(differences[:min(len(differences), maxShown)], "; ")
	if more := len(differences) - maxShown; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return ui.Alert(width, themes.Warning, text)
}
