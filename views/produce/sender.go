package produce

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/console"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
)

const (
	// consoleLinger is long enough for a person to see a batch fill.
	consoleLinger = time.Second
	largeBurst    = 1000
)

// sender is a session's one producer, and the questions that guard it.
type sender struct {
	*console.Console
	session *kit.Session
	// config is what the user last asked for; the producer takes it after a flush.
	config   producer.Config
	formats  [2]*serde.Encoder
	approved map[string]bool
	screens  map[string]*Screen

	reviewDue atomic.Bool
	reviewed  producer.Totals
	discarded bool
}

// sessionSender is a session's sender. It is nil until a console opens.
type sessionSender struct{ current *sender }

// senderOf starts the session's producer on first use, and again after one was discarded.
func senderOf(s *kit.Session) (*sender, error) {
	kept := kit.Keep(s, "", func() *sessionSender { return new(sessionSender) })
	if kept.current != nil && !kept.current.discarded {
		return kept.current, nil
	}
	d := &sender{session: s, approved: map[string]bool{}, screens: map[string]*Screen{}}
	if err := d.configure(s.Settings); err != nil {
		return nil, err
	}
	var err error
	d.Console, err = console.New(s.Cluster.Kafka, d.config, d.wake)
	if err != nil {
		return nil, err
	}
	s.Shell.Go(s.Ctx, d.Run)
	s.AddGuard(d.guard)
	s.OnClose(d.finish)
	kept.current = d
	return d, nil
}

func (d *sender) configure(settings config.Settings) error {
	d.config = producer.DefaultConfig()
	d.config.Linger = consoleLinger
	if err := cmp.Or(settings.Transactional, settings.ApplyProducer(&d.config)); err != nil {
		return err
	}
	for field := range d.formats {
		kind, err := serde.TypeOfSerializer(cmp.Or(settings.Producer[fieldNames[field]+".serializer"], "StringSerializer"))
		if err == nil {
			d.formats[field], err = serde.NewEncoder(d.session.Ctx, kind.Format(), nil)
		}
		if err != nil {
			return settings.AtLineOf(fieldNames[field]+".serializer", fmt.Errorf("%s.serializer: %w", fieldNames[field], err))
		}
	}
	return nil
}

func (d *sender) change(config producer.Config) {
	d.config = config
	d.Change(config)
}

// confirm asks before the first send to a topic and before each large burst, except in the demo, and wherever there are doubts.
func (d *sender) confirm(topic string, records int, doubts []string, send func()) {
	s := d.session
	if len(doubts) == 0 && (s.Settings.Demo || d.approved[topic] && records < largeBurst) {
		send()
		return
	}
	var body []ui.Text
	for _, doubt := range doubts {
		body = append(body, ui.Warning(strings.ToUpper(doubt[:1])+doubt[1:]+"."), nil)
	}
	body = append(body,
		ui.Cat(ui.Plain("This writes "+human.Plural(records, "record")+" to topic "), ui.Strong(topic),
			ui.Plain(" on cluster "), ui.Strong(s.Settings.Name), ui.Plain(".")),
		ui.Dim("Its consumers will read what you send, and it cannot be taken back."))
	s.Shell.Confirm("Send to "+s.Settings.Name+"?", body, "send", func() {
		d.approved[topic] = true
		send()
	})
}
