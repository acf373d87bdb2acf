package records

import (
	"errors"
	"slices"

	"kwhere/internal/coverage"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *screen) Render(width, height int) []ui.Text {
	list := &v.list
	if _, selected := list.table.Selected(); selected && list.opened {
		return list.render(width, height)
	}
	head := slices.Concat(v.summary().Wrap(width), v.notices(width))
	if list.table.Len() == 0 {
		table := list.table // a copy, so that drawing changes nothing
		table.Empty = v.empty()
		return kit.WithHeader(head, width, height, table.Render)
	}
	return kit.WithHeader(head, width, height, list.render)
}

func (v *screen) summary() ui.Text {
	facts := []ui.Text{ui.Strong(v.name())}
	if v.logPath != "" {
		facts = append(facts, ui.Plain("on disk"))
	}
	switch ranges := v.window.Bounds.Ranges; {
	case v.following || !v.loaded:
	case len(ranges) > 1:
		facts = append(facts, ui.Plain(human.Plural(len(ranges), "partition")+" by time"))
	case ranges[0].From < ranges[0].To:
		facts = append(facts, ui.Plain("offsets "+human.Count(ranges[0].From)+" to "+human.Count(v.lastOffset())))
	}
	return ui.Facts(append(facts, readingText(v.browser.Decoder, v.browser.Uncommitted, v.logPath != ""), v.stateText())...)
}

// lastOffset allows for records that came after the bounds were read.
func (v *screen) lastOffset() int64 {
	last := v.window.Bounds.Ranges[0].To - 1
	if rows := v.window.Rows; len(rows) > 0 {
		last = max(last, rows[len(rows)-1].Offset)
	}
	return last
}

// readingText names what differs from the usual way of reading.
func readingText(decoder *serde.Decoder, uncommitted, onDisk bool) ui.Text {
	return ui.Facts(isolationText(uncommitted, onDisk), formatsText(decoder))
}

func isolationText(uncommitted, onDisk bool) ui.Text {
	switch {
	case uncommitted && !onDisk:
		return ui.Warning("uncommitted too")
	case !uncommitted && onDisk:
		return ui.Accent("aborted records hidden")
	}
	return nil
}

func formatsText(decoder *serde.Decoder) ui.Text {
	var facts []ui.Text
	key, value := decoder.Formats()
	if key != (serde.Format{}) {
		facts = append(facts, ui.Accent("keys as "+key.String()))
	}
	if value != (serde.Format{}) {
		facts = append(facts, ui.Accent("values as "+value.String()))
	}
	return ui.Facts(facts...)
}

func (v *screen) stateText() ui.Text {
	row, selected := v.list.table.Selected()
	switch rows := v.window.Rows; {
	case v.following && v.err != nil:
		return ui.Warning("waiting to follow")
	case v.following && v.arrivals.perSecond >= 0.1:
		return ui.Cat(ui.Good("following"), ui.Plain(" "+human.Rate(v.arrivals.perSecond)))
	case v.following:
		return ui.Good("following")
	case v.loading != nil:
		return ui.Dim("loading…")
	case selected && row == rows[0] && !v.window.Older && v.window.Unread == nil:
		return ui.Dim("at the oldest")
	case v.logPath == "":
		return ui.Dim("paused")
	}
	return nil
}

func (v *screen) notices(width int) []ui.Text {
	lines := kit.ErrorAlert(width, themes.Bad, "", v.err)
	if v.err != nil && v.following && !errors.Is(v.err, kafka.ErrDenied) {
		lines = append(lines, ui.Dim("  kwhere keeps trying."))
	}
	lines = append(lines, kit.ErrorAlert(width, themes.Warning, "incomplete: ", v.window.Unread)...)
	if !v.window.Newer && !v.following || len(v.window.Rows) == 0 || v.arrivals.count == 0 && v.following {
		lines = append(lines, v.heldBackNotices(width)...)
	}
	return lines
}

func (v *screen) empty() ui.Text {
	switch {
	case v.err != nil || v.window.Unread != nil:
		return nil
	case !v.loaded:
		return ui.Dim("loading…")
	case len(v.window.Bounds.Held) > 0:
		return ui.Plain("No record can be read yet.")
	case v.window.Bounds.Offsets() > 0 && !v.browser.Uncommitted:
		return ui.Plain("No committed records. u shows aborted ones and markers.")
	case v.following:
		return ui.Plain("No records yet. New ones show as they come.")
	}
	return ui.Plain("No records.")
}

func (v *screen) heldBackNotices(width int) (lines []ui.Text) {
	notice := func(cause error, before, after string) bool {
		offsets := v.window.Bounds.HeldBy(cause)
		if offsets > 0 {
			lines = append(lines, ui.Alert(width, themes.Warning, before+human.Plural(offsets, "offset")+after)...)
		}
		return offsets > 0
	}
	notice(coverage.ErrOpenTransaction, "an open transaction holds back ", "; u shows them, T the transaction")
	hidden := notice(coverage.ErrUnderMinISR, "a partition is under min ISR, and hides ", " until a replica is back")
	if !hidden && len(v.window.Rows) == 0 { // on a busy topic, some are always on their way to the replicas
		notice(coverage.ErrUnreplicated, "the replicas have yet to copy ", "")
	}
	return lines
}
