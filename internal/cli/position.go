package cli

import (
	"time"

	"kwhere/internal/text/when"
)

// positionFlag parses --from or --to. It echoes a time with its zone, so that the user sees how it was read.
func (e *env) positionFlag(flag, text string, unset when.Kind) (when.Position, error) {
	if text == "" {
		return when.Position{Kind: unset}, nil
	}
	position, err := when.Parse(text, time.Now(), time.Local)
	if err != nil {
		return position, usageErrorf("%s: %w", flag, err)
	}
	if position.Kind == when.Time {
		e.notef("%s %s", flag, position)
	}
	return position, nil
}

// span parses --from and --to.
func (e *env) span(fromText, toText string) (from, to when.Position, err error) {
	from, err = e.positionFlag("--from", fromText, when.Earliest)
	if err != nil {
		return from, to, err
	}
	to, err = e.positionFlag("--to", toText, when.Latest)
	if err != nil {
		return from, to, err
	}
	if from.Kind == to.Kind && (from.Offset > to.Offset || from.Time.After(to.Time)) {
		return from, to, usageErrorf("--from %s lies after --to %s", fromText, toText)
	}
	return from, to, nil
}
