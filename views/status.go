package views

import (
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
	"kwhere/views/produce"
	"kwhere/zkmeta"
)

// Status implements [ui.App].
func (x *Explorer) Status() ui.Text {
	s := x.session
	var name, simulated, readOnly ui.Text
	if s.Settings.Color != "" {
		name = ui.Styled(themes.Cluster, " "+s.Settings.Name+" ")
	} else {
		name = ui.Styled(themes.Cluster, s.Settings.Name)
	}
	if s.Settings.Simulated {
		simulated = ui.Warning("simulated")
	}
	if x.ReadOnly() {
		readOnly = ui.Accent("read-only")
	}
	return ui.Facts(name, simulated, readOnly, brokersStatus(s), zooKeeperStatus(s))
}

func brokersStatus(s *kit.Session) ui.Text {
	if s.Live == nil {
		return nil
	}
	switch state := s.Live.State.Latest(); {
	case state.Stale && errors.Is(state.Err, kafka.ErrAuthentication), errors.Is(state.Value.BrokersErr, kafka.ErrAuthentication):
		return ui.Bad("login refused")
	case state.Stale && errors.Is(state.Err, kafka.ErrStarting), errors.Is(state.Value.BrokersErr, kafka.ErrStarting):
		return ui.Warning("the cluster is starting")
	case state.Stale && errors.Is(state.Err, live.ErrHanging):
		return ui.Warning("waiting for the brokers")
	case state.Stale || state.Value.BrokersErr != nil:
		return ui.Bad("no broker answers")
	case !state.Loaded():
		return ui.Dim("connecting…")
	case state.Value.NoController() != nil:
		return ui.Bad("no controller")
	case len(state.Value.Down) > 0:
		return ui.Cat(ui.Dim(human.Plural(len(state.Value.Brokers), "broker")+" up, "),
			ui.Warning(fmt.Sprintf("%d down", len(state.Value.Down))))
	default:
		return ui.Dim(human.Plural(len(state.Value.Brokers), "broker"))
	}
}

func zooKeeperStatus(s *kit.Session) ui.Text {
	switch {
	case s.Live == nil:
		return nil
	case s.Cluster.ZooKeeper == nil && s.Live.State.Latest().Value.Controller.KRaft:
		return ui.Dim("KRaft")
	case s.Cluster.ZooKeeper == nil:
		return nil
	}
	stored := s.Live.FromZooKeeper.Latest()
	_, wrongChroot := errors.AsType[*zkmeta.ChrootError](stored.Err)
	switch {
	case stored.Stale && wrongChroot:
		return ui.Bad("zk wrong chroot")
	case stored.Stale && errors.Is(stored.Err, zkmeta.ErrDenied):
		return ui.Bad("zk denied")
	case stored.Stale:
		return ui.Bad("zk lost")
	case !stored.Loaded():
		return nil
	}
	chroot := s.Live.Chroot.Latest().Value
	if chroot.Guessed {
		return ui.Dim("zk " + chroot.Path + " (found)")
	}
	return ui.Dim("zk " + chroot.Path)
}

// Banner implements [ui.App]. It says when a source or the controller is missing, the sources disagree, or a broker keeps us waiting.
func (x *Explorer) Banner(width int) (lines []ui.Text) {
	s := x.session
	if s.Live == nil {
		return nil
	}
	state, stored := s.Live.State.Latest(), s.Live.FromZooKeeper.Latest()
	if state.Value.BrokersErr != nil && !state.Stale {
		lines = ui.Alert(width, themes.Bad, state.Value.Caveat().Error())
	}
	if err := state.Value.NoController(); err != nil && state.Loaded() && !state.Stale {
		lines = ui.Alert(width, themes.Bad, err.Error())
	}
	if stored.Stale && state.Loaded() && !state.Stale {
		lines = append(lines, ui.Alert(width, themes.Warning, "this is the brokers' view alone: "+stored.Err.Error())...)
	}
	return slices.Concat(lines, delayAlert(width, s.Cluster.Kafka.Delays()),
		kit.Disagreement(width, state.Value.Disagreements()), produce.Banner(s, width), x.tourLine(width))
}

func delayAlert(width int, delays []kafka.Delay) []ui.Text {
	if len(delays) == 0 {
		return nil
	}
	text := delays[0].String()
	if more := len(delays) - 1; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return ui.Alert(width, themes.Warning, text)
}
