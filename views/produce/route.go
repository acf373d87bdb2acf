package produce

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/console"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
	"kwhere/themes"
	"kwhere/ui"
)

var errSettingsPending = errors.New("known once the queued records are flushed and the new settings apply")

// route is where the record in the form would go if it were sent now.
func (v *Screen) route() (producer.Record, producer.Route, error) {
	b := v.form.shown()
	record := b.record
	if b.err != nil {
		return record, producer.Route{}, b.err
	}
	if changing := v.snapshot.Config != v.sender.Config(); changing && v.snapshot.Totals.Queued > 0 {
		return record, producer.Route{}, errSettingsPending
	} else if changing {
		return record, producer.Route{}, producer.ErrNotLoaded
	}
	route, err := v.sender.Preview(record)
	if errors.Is(err, producer.ErrNotLoaded) && v.lookup.Err != nil {
		err = v.lookup.Err
	}
	return record, route, err
}

// routeLines are two at least, so that typing moves nothing below them.
func (v *Screen) routeLines(width int) []ui.Text {
	label, indent := ui.Dim("  route").Fit(formLabelWidth), ui.Space(formLabelWidth)
	switcher := ui.Hint("ctrl+p", v.sender.Config().Partitioner.String())
	record, route, err := v.route()
	if err != nil {
		reason := ui.Warning(err.Error())
		if errors.Is(err, producer.ErrNotLoaded) {
			reason = ui.Dim("…")
		} else if errors.Is(err, errSettingsPending) {
			reason = reason.As(themes.Dim)
		}
		lines := ui.Hang(width, label, reason)
		return ui.Fill(lines, max(len(lines), 2))
	}

	destination := ui.Cat(ui.Dim(" → "), ui.Styled(themes.Accent, fmt.Sprintf("%s-%d", v.topic, route.Choice.Partition)).Abridge(width/4))
	leader := ui.Plain(fmt.Sprintf(" on broker %d", route.Leader))
	if route.Leader == kafka.NoBroker {
		leader = ui.Bad(", which has no leader")
	}
	rule := route.Choice.String()
	f := v.form
	if f.shown().kept {
		rule = "the original's partition"
	}
	lines := ui.Hang(width, label, ui.Cat(ui.Plain(rule), destination, leader))
	remarks := ui.Facts(v.comparison(record, route), ui.Dim(f.Origin), ui.Warning(f.Formats[console.Key].Warning),
		ui.Warning(f.Formats[console.Value].Warning))
	doubts := f.Original.MoveDoubts(record, route.Choice)
	if !f.tall || f.shown().jsonErr == nil { // the pane has its own line for that
		doubts = slices.Concat(f.shown().broken, doubts)
	}
	for _, doubt := range doubts {
		remarks = ui.Facts(remarks, ui.Warning(doubt))
	}
	lines = append(lines, ui.Hang(width-switcher.Width()-2, indent, remarks)...)
	lines[len(lines)-1] = ui.Spread(width, lines[len(lines)-1], switcher)
	if v.lookup.Stale {
		lines = append(lines, v.lookup.Notice(width)...)
	}
	return lines
}

// comparison says where other clients would put the key, or whose rule this is.
func (v *Screen) comparison(record producer.Record, route producer.Route) ui.Text {
	kind := v.sender.Config().Partitioner
	var others []partitioner.Choice
	if route.Choice.Rule == partitioner.KeyHash {
		others = kind.Others(record.Key, route.Partitions)
	} else {
		for _, hashing := range partitioner.Hashing() {
			if choice, hashed := hashing.ByKey(record.Key, route.Partitions); hashed {
				others = append(others, choice)
			}
		}
	}
	if len(others) == 0 && route.Choice.Rule == partitioner.Explicit {
		return nil
	}
	if len(others) == 0 {
		return ui.Dim(fmt.Sprintf("no key, over %s, as in %s", human.Plural(route.Partitions, "partition"), kind.AsIn()))
	}
	picks := make([]string, len(others))
	for i, other := range others {
		picks[i] = fmt.Sprintf("%s %d", other.Kind.Client(), other.Partition)
		if i == 0 {
			picks[i] = fmt.Sprintf("%s would pick %d", other.Kind.Client(), other.Partition)
		}
	}
	return ui.Dim(strings.Join(picks, ", "))
}
