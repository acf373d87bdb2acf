package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/console"
	"kwhere/internal/human"
	"kwhere/internal/serde"
	"kwhere/kafka/producer"
	"kwhere/ui"
)

const (
	// consoleLinger is long enough for a person to see a batch fill.
	consoleLinger = time.Second
	largeBurst    = 1000
)

// sender is a session's one producer, and the questions that guard it.
type sender struct {
	*console.Console
	session *session
	// config is what the user last asked for; the producer takes it after a flush.
	config   producer.Config
	formats  [2]*serde.Encoder
	approved map[string]bool
}

func (s *session) sender() (*sender, error) {
	if existing, ok := s.kept["sender"].(*sender); ok {
		return existing, nil
	}
	d := &sender{session: s, approved: map[string]bool{}}
	if err := d.configure(s.settings.Producer); err != nil {
		return nil, err
	}
	var err error
	if d.Console, err = console.New(s.cluster.Kafka, d.config, s.shell.Wake); err != nil {
		return nil, err
	}
	s.shell.Go(s.ctx, d.Run)
	s.guards, s.cleanups, s.kept["sender"] = append(s.guards, d.guard), append(s.cleanups, d.finish), d
	return d, nil
}

func (d *sender) configure(settings map[string]string) error {
	d.config = producer.DefaultConfig()
	d.config.Linger = consoleLinger
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if err := d.config.Set(name, settings[name]); err != nil && !errors.Is(err, producer.ErrUnknownSetting) {
			return err
		}
	}
	for field := range d.formats {
		kind, err := serde.TypeOfSerializer(cmp.Or(settings[fieldNames[field]+".serializer"], "StringSerializer"))
		if err == nil {
			d.formats[field], err = serde.NewEncoder(d.session.ctx, kind.Format(), nil)
		}
		if err != nil {
			return fmt.Errorf("%s.serializer: %w", fieldNames[field], err)
		}
	}
	return nil
}

func (d *sender) change(config producer.Config) {
	d.config = config
	d.Change(config)
}

// confirm asks before the first send to a topic and before each large burst, except in the demo.
func (d *sender) confirm(topic string, records int, send func()) {
	s := d.session
	if s.settings.Demo || d.approved[topic] && records < largeBurst {
		send()
		return
	}
	s.shell.Confirm("Send to "+s.settings.Name+"?", []ui.Text{
		ui.Cat(ui.Plain("This writes "+human.Plural(records, "record")+" to topic "), ui.Strong(topic), ui.Plain(" on cluster "), ui.Strong(s.settings.Name), ui.Plain(".")),
		ui.Dim("Its consumers will read what you send, and it cannot be taken back."),
	}, "send", func() {
		d.approved[topic] = true
		send()
	})
}

// guard keeps queued records from being dropped unasked.
func (d *sender) guard(proceed func()) {
	before := d.Snapshot().Totals
	if doing, _ := d.Doing(); before.Queued == 0 && doing == "" {
		proceed()
		return
	}
	discard := do("d", "discard and leave", "", func() {
		d.Abort()
		proceed()
	})
	d.session.shell.Ask(&ui.Dialog{
		Title:   "Records are still queued",
		Body:    []ui.Text{ui.Plain(fmt.Sprintf("The producer console has %s that no broker has confirmed yet.", human.Plural(before.Queued, "record")))},
		Choices: []ui.Action{do("f", "flush and leave", "", func() { d.flushAndLeave(before, discard, proceed) }), discard},
	})
}

func (d *sender) flushAndLeave(before producer.Totals, discard ui.Action, proceed func()) {
	shell := d.session.shell
	waiting := &ui.Dialog{Title: "Flushing", Body: []ui.Text{ui.Plain("Waiting for the brokers…")}, Choices: []ui.Action{discard}}
	shell.Ask(waiting)
	ui.Await(d.session.ctx, shell, func(ctx context.Context) (producer.Totals, error) {
		err := d.Drain(ctx)
		return d.Snapshot().Totals, err
	}, func(after producer.Totals, _ error) { // it fails only when the session ends
		if !shell.Dismiss(waiting) {
			return
		}
		if err := undelivered(before, after); err != nil {
			shell.Confirm("Not all were delivered", []ui.Text{ui.Bad(err.Error() + "."), ui.Plain("The console's list of sent records says why.")}, "leave anyway", proceed)
			return
		}
		proceed()
	})
}

// finish gives records a last chance when the program is ended by a signal.
func (d *sender) finish() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	before := d.Snapshot().Totals
	_ = d.Close(ctx) // the totals tell what came of it
	if err := undelivered(before, d.Snapshot().Totals); err != nil {
		d.session.explorer.unsent.Store(&err)
	}
}

func undelivered(before, after producer.Totals) error {
	failed, unknown := after.Failed-before.Failed, after.Unknown-before.Unknown
	if failed+unknown == 0 {
		return nil
	}
	return fmt.Errorf("of the queued records, %s failed and %s may or may not have been written", human.Count(failed), human.Count(unknown))
}
