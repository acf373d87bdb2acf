package records

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/text/when"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *screen) Actions() []ui.Action {
	list := &v.list
	row, selected := list.table.Selected()
	decode := kit.Do("d", "decode", "choose how keys and values are decoded", v.askFormats)
	if selected && list.opened {
		return append(list.viewerActions(v.host(), row, v.movement(list)), decode)
	}
	var actions []ui.Action
	if selected {
		actions = list.openActions(v.host())
	}
	actions = append(actions, v.windowActions()...)
	actions = append(actions, kit.Do("/", "search", "search all records by text, key or jq", v.askQuery))
	if selected {
		actions = append(actions, list.rowActions(v.host(), row)...)
	}
	if !selected || !row.Batch.Undecided() {
		actions = append(actions, v.blockerActions()...)
	}
	return slices.Concat(actions, []ui.Action{decode, v.isolationAction()}, v.partitionActions(), v.summaryActions(),
		v.placeActions(), v.movement(list))
}

// blockerActions opens the transaction that holds records of the window's partitions back, if one does.
func (v *screen) blockerActions() []ui.Action {
	for _, held := range v.window.Bounds.Held {
		if errors.Is(held, coverage.ErrOpenTransaction) {
			return []ui.Action{v.ToTransaction(kit.TransactionOf(-1, held.TopicPartition))}
		}
	}
	return nil
}

func (v *screen) host() host {
	return host{Session: v.Session, ctx: v.ctx, log: v.log, absent: v.absent, hold: v.hold}
}

func (v *screen) windowActions() []ui.Action {
	follow := ui.Action{Keys: []string{"f", " "}, Label: "follow",
		Help: "go to the newest records, and show new ones as they come", Run: v.follow}
	if v.following {
		follow.Label, follow.Help, follow.Run = "pause", "stop following", v.hold
	}
	return []ui.Action{follow, kit.Do("s", "seek", "go to an offset, a date, or a time ago such as -15m", v.askPosition)}
}

func (v *screen) isolationAction() ui.Action {
	action := kit.Do("u", "uncommitted", "also show aborted records, open transactions and markers", func() {
		v.browser.Uncommitted = !v.browser.Uncommitted
		v.reload()
	})
	if v.browser.Uncommitted {
		action.Label, action.Help = "committed", "hide aborted records and markers"
	}
	return action
}

// movement is the table's keys, except that first and last go to the ends of the log, not of the rows at hand.
func (v *screen) movement(list *list) (actions []ui.Action) {
	for _, action := range list.table.Actions(v.Shell) {
		switch label, move := action.Label, action.Run; {
		case label == "first":
			action.Help, action.Run = "go to the oldest record", func() { v.seek(when.Position{Kind: when.Earliest}) }
		case label == "last":
			action.Help, action.Run = "go to the newest record", func() {
				if !v.following {
					v.seek(when.Position{Kind: when.Latest})
				}
			}
		case slices.Contains([]string{"up", "down", "page up", "page down", "first", "last"}, label):
			action.Run = func() {
				v.hold()
				move()
				if !v.following {
					v.loadMore(strings.HasSuffix(label, "up"))
				}
			}
		case label == "mark": // space follows here
			action.Keys, action.Help = []string{"m"}, "mark or unmark the record, for a replay"
			action.Run = func() { v.hold(); move() }
		case label == "unmark":
		default:
			continue
		}
		actions = append(actions, action)
	}
	return actions
}

func (v *screen) askPosition() {
	const forms = "an offset, 2026-12-25 14:05, 09:30, -15m, earliest or latest"
	v.Shell.Prompt(ui.Prompt{Label: "seek", Placeholder: forms, History: "position", Submit: func(text string) error {
		position, err := when.Parse(text, time.Now(), time.Local)
		if err != nil {
			return err
		}
		echo := "at " + position.String()
		if position.Kind == when.Offset && len(v.window.Bounds.Ranges) > 1 {
			echo += " of each partition; p chooses one"
		}
		v.Shell.Notify(ui.Dim(echo))
		v.seek(position)
		return nil
	}})
}

func (v *screen) partitionActions() []ui.Action {
	if v.logPath != "" || v.window.Bounds.Partitions < 2 {
		return nil
	}
	last := v.window.Bounds.Partitions - 1
	choose := func(text string) error {
		var only *int32
		text = strings.TrimSpace(text)
		if text != "" && text != "all" {
			n, err := strconv.Atoi(text)
			if err != nil || n < 0 || n > last {
				return fmt.Errorf("give a partition from 0 to %d, or nothing for all", last)
			}
			only = new(int32(n))
		}
		v.showPartition(only)
		v.reload()
		return nil
	}
	return []ui.Action{kit.Do("p", "partition", "show one partition, or all", func() {
		v.Shell.Prompt(ui.Prompt{Label: "partition", Placeholder: fmt.Sprintf("0 to %d, or nothing for all", last), Submit: choose})
	})}
}
