package configs

import (
	"context"
	"errors"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openBroker(s *kit.Session, id int32) {
	of := resource{
		title:   "configs",
		heading: topics.BrokersName(id),
		read: func(ctx context.Context) ([]setting, error) {
			reported, err := topics.BrokerSettings(ctx, s.Cluster, id)
			settings := make([]setting, len(reported))
			for i, r := range reported {
				settings[i] = setting{Setting: r.Setting, override: r.Override, readOnly: r.ReadOnly}
			}
			return settings, err
		},
		subject: func(r setting) kit.Subject { return brokerSetting{id, r} },
		command: func() []string { return []string{"brokers", "config", strconv.Itoa(int(id))} },
	}
	if id == kafka.AllBrokers {
		of.command = func() []string { return []string{"brokers", "config", "default"} }
		of.empty = "Nothing is set dynamically for all brokers."
	}
	s.Shell.Push(newScreen(s, of))
}

// brokerSetting is the subject for one of a broker's settings or, without a name, for any of them.
type brokerSetting struct {
	broker int32
	setting
}

func isReadOnly(about brokerSetting) error {
	if about.readOnly {
		return errors.New("it is read-only: change it in server.properties and restart the broker")
	}
	return nil
}

func askToConfigure(s *kit.Session, about brokerSetting) {
	name := kit.Prefilled("setting", about.Name, "Such as log.retention.ms. All other settings stay as they are.")
	value := kit.Hinted("value", "Times are in milliseconds, and sizes in bytes.")
	value.Secret = topics.IsSecret(about.Setting)
	name.Changed = func() { value.Secret = topics.IsSecret(kafka.Setting{Name: name.Value()}) }
	action := kit.Hinted("action", "To unset removes the dynamic value, so that the next one applies.", "set", "unset")
	this, all := topics.BrokersName(about.broker), topics.BrokersName(kafka.AllBrokers)
	scope := kit.Hinted("for", "A broker's own value takes precedence over the one for all.", this, all)
	if about.Source == kafka.SourceCluster {
		scope.Set(all)
	}
	title, fields := "Configure "+this, []*ui.Field{name, value, action, scope}
	if about.broker == kafka.AllBrokers {
		fields = fields[:3]
	}
	if about.Name != "" {
		title, fields = about.Name+" of "+this, fields[1:]
	}
	s.AskFor(title, fields, func() (kit.Proposal, error) {
		edit := topics.BrokerEdit{Broker: about.broker}
		if scope.Value() == all {
			edit.Broker = kafka.AllBrokers
		}
		switch {
		case kit.Typed(name) == "":
			return kit.Proposal{}, errors.New("name a setting")
		case action.Value() == "unset":
			edit.Unset = []string{kit.Typed(name)}
		case kit.Typed(value) == "":
			return kit.Proposal{}, errors.New("give a value, or change the action to unset")
		default:
			edit.Set = map[string]string{kit.Typed(name): kit.Typed(value)}
		}
		return kit.Proposal{Plan: func(ctx context.Context) (*change.Plan, error) {
			return topics.ConfigureBrokers(ctx, s.Cluster, edit)
		}}, nil
	})
}
