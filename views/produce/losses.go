package produce

import (
	"context"
	"errors"
	"fmt"

	"kwhere/internal/console"
	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
)

// wake has the shell review the results soon. Any goroutine may call it.
func (d *sender) wake() {
	if d.reviewDue.CompareAndSwap(false, true) {
		d.session.Shell.Post(d.review)
	}
}

// review tells of records that were not delivered while the user was on another screen.
func (d *sender) review() {
	d.reviewDue.Store(false)
	before, shell := d.reviewed, d.session.Shell
	d.reviewed = d.Totals()
	lost := console.Undelivered(before, d.reviewed)
	_, watching := shell.Top().(*Screen)
	switch burst := d.TakeFailure(); {
	case d.discarded || d.session.Ctx.Err() != nil:
	case burst != nil:
		shell.Fail(burst)
	case lost != nil && !watching:
		shell.Fail(errors.Join(lost, d.LastError()))
	}
}

// guard asks before the session ends with records still queued.
func (d *sender) guard(proceed func()) {
	before := d.Totals()
	if before.Queued == 0 || d.discarded {
		proceed()
		return
	}
	discard := kit.Do("d", "discard and leave", "", func() {
		d.discard()
		proceed()
	})
	d.session.Shell.Ask(&ui.Dialog{
		Title: "Records are still queued",
		Body: []ui.Text{ui.Plain(fmt.Sprintf("The producer console has %s that no broker has confirmed yet.",
			human.Plural(before.Queued, "record")))},
		Choices: []ui.Action{kit.Do("f", "flush and leave", "", func() { d.flushAndLeave(before, discard, proceed) }), discard},
	})
}

// discard ends the producer. If the session goes on after all, its next console gets a new one.
func (d *sender) discard() {
	d.discarded = true
	d.StopBurst()
	d.Abort()
}

func (d *sender) flushAndLeave(before producer.Totals, discard ui.Action, proceed func()) {
	shell := d.session.Shell
	waiting := &ui.Dialog{Title: "Flushing", Body: []ui.Text{ui.Plain("Waiting for the brokers…")}, Choices: []ui.Action{discard}}
	shell.Ask(waiting)
	ui.Await(d.session.Ctx, shell, func(ctx context.Context) (producer.Totals, error) {
		err := d.Drain(ctx)
		return d.Totals(), err
	}, func(after producer.Totals, _ error) { // it fails only when the session ends
		if !shell.Dismiss(waiting) {
			return
		}
		if err := console.Undelivered(before, after); err != nil {
			shell.Confirm("Not all were delivered",
				[]ui.Text{ui.Bad(err.Error() + "."), ui.Plain("The console's list of sent records says why.")}, "leave anyway", proceed)
			return
		}
		proceed()
	})
}

// finish gives records a last chance when the program is ended by a signal.
func (d *sender) finish() {
	if err := d.Finish(); err != nil && !d.discarded {
		d.session.App.FailAtExit(err)
	}
}
