package views

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/human"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
)

// Status implements [ui.App].
func (x *Explorer) Status() ui.Text {
	s := x.session
	var name, simulated, readOnly ui.Text
	if s.settings.Color != "" {
		name = ui.Styled(themes.Cluster, " "+s.settings.Name+" ")
	} else {
		name = ui.Styled(themes.Cluster, s.settings.Name)
	}
	if s.settings.Simulated {
		simulated = ui.Warning("simulated")
	}
	if x.ReadOnly() {
		readOnly = ui.Accent("read-only")
	}
	return ui.Facts(name, simulated, readOnly, s.brokersStatus(), s.zooKeeperStatus())
}

func (s *session) brokersStatus() ui.Text {
	if s.live == nil {
		return nil
	}
	switch state := s.live.State.Latest(); {
	case state.Stale || state.Value.BrokersErr != nil:
		return ui.Bad("no broker answers")
	case !state.Loaded():
		return ui.Dim("connecting…")
	case len(state.Value.Down) > 0:
		return ui.Cat(ui.Dim(human.Plural(len(state.Value.Brokers), "broker")+" up, "), ui.Warning(fmt.Sprintf("%d down", len(state.Value.Down))))
	default:
		return ui.Dim(human.Plural(len(state.Value.Brokers), "broker"))
	}
}

func (s *session) zooKeeperStatus() ui.Text {
	switch {
	case s.live == nil:
		return nil
	case s.cluster.ZooKeeper == nil && s.live.State.Latest().Value.Controller.KRaft:
		return ui.Dim("KRaft")
	case s.cluster.ZooKeeper == nil:
		return nil
	}
	stored := s.live.Stored.Latest()
	if stored.Stale {
		return ui.Bad("zk lost")
	}
	if !stored.Loaded() {
		return nil
	}
	return ui.Dim("zk " + s.chroot())
}

// chroot is settled once a topology has come from ZooKeeper, so this does not wait.
func (s *session) chroot() string {
	return keep(s, "chroot", func() string {
		ctx, cancel := context.WithTimeout(s.ctx, 50*time.Millisecond)
		defer cancel()
		chroot, guessed, _ := s.cluster.ZooKeeper.Chroot(ctx)
		if guessed {
			return chroot + " (found)"
		}
		return chroot
	})
}

// Banner implements [ui.App]. It says when one of the two sources is missing, or they disagree.
func (x *Explorer) Banner(width int) (lines []ui.Text) {
	s := x.session
	if s.live == nil {
		return nil
	}
	state, stored := s.live.State.Latest(), s.live.Stored.Latest()
	if state.Value.BrokersErr != nil && !state.Stale {
		lines = ui.Alert(width, themes.Bad, state.Value.Caveat().Error())
	}
	if stored.Stale && state.Loaded() && !state.Stale {
		lines = append(lines, ui.Alert(width, themes.Warning, "this is the brokers' view alone: "+stored.Err.Error())...)
	}
	return slices.Concat(lines, disagreement(width, state.Value.Disagreements()), x.tourLine(width))
}

func disagreement(width int, differences []string) []ui.Text {
	const mostShown = 2
	if len(differences) == 0 {
		return nil
	}
	text := "the brokers and ZooKeeper disagree: " + strings.Join(differences[:min(len(differences), mostShown)], "; ")
	if more := len(differences) - mostShown; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return ui.Alert(width, themes.Warning, text)
}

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

// changes tells a screen whether any of its feeds has moved on since it last asked.
type changes struct{ seen uint64 }

func (c *changes) since(versions ...uint64) bool {
	total := uint64(1)
	for _, version := range versions {
		total += version
	}
	changed := total != c.seen
	c.seen = total
	return changed
}

// above puts lines over what draw makes of the remaining height.
func above(lines []ui.Text, width, height int, draw func(width, height int) []ui.Text) []ui.Text {
	lines = lines[:min(len(lines), height*2/3)]
	return append(lines, draw(width, height-len(lines))...)
}
