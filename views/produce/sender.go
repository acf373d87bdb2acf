package produce

import (
	"strings"
	"sync/atomic"

	"kwhere/internal/console"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
)

// sender is a session's one producer, and the dialogs that guard it.
type sender struct {
	*console.Console
	session *kit.Session
	formats [2]console.Format // for the key and the value
	consent console.Consent
	screens map[string]*Screen

	reviewDue atomic.Bool
	reviewed  producer.Totals
	discarded bool
	// historyFailed has a failure to store the history told only once.
	historyFailed bool
}

// sessionSender is a session's sender. It is nil until a console opens.
type sessionSender struct{ current *sender }

func keptSender(s *kit.Session) *sessionSender {
	return kit.Keep(s, "", func() *sessionSender { return new(sessionSender) })
}

// senderOf starts the session's producer on first use, and again after one was discarded.
func senderOf(s *kit.Session) (*sender, error) {
	kept := keptSender(s)
	if kept.current != nil && !kept.current.discarded {
		return kept.current, nil
	}
	config, err := console.ProducerConfig(s.Settings)
	if err != nil {
		return nil, err
	}
	d := &sender{session: s, screens: map[string]*Screen{}}
	for field := range d.formats {
		d.formats[field].Encoder, err = console.Encoder(s.Ctx, s.Settings, console.Field(field).String())
		if err != nil {
			return nil, err
		}
	}
	d.Console, err = console.New(s.Cluster.Kafka, config, d.wake)
	if err != nil {
		return nil, err
	}
	s.Shell.Go(s.Ctx, d.Run)
	s.AddGuard(d.guard)
	s.OnClose(d.finish)
	kept.current = d
	return d, nil
}

// typed is the history of the cluster that answers now.
func (d *sender) typed() console.Typed {
	return console.NewTyped(d.session.Settings.State, d.session.Identity())
}

// confirm runs send, after asking the user if the send needs consent. what puts the records in words.
func (d *sender) confirm(topic string, records int, what string, doubts []string, send func()) {
	s := d.session
	if !d.consent.Needed(topic, records, doubts, s.Settings.Demo) {
		send()
		return
	}
	var body []ui.Text
	for _, doubt := range doubts {
		body = append(body, ui.Warning(strings.ToUpper(doubt[:1])+doubt[1:]+"."), nil)
	}
	body = append(body,
		ui.Cat(ui.Plain("This writes "+what+" to topic "), ui.Strong(topic),
			ui.Plain(" on cluster "), ui.Strong(s.Settings.Name), ui.Plain(".")),
		ui.Dim("Its consumers will read what you send, and it cannot be taken back."))
	s.Shell.Confirm("Send to "+s.Settings.Name+"?", body, "send", func() {
		d.consent.Give(topic)
		send()
	})
}
