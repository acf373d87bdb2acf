package checks

import (
	"slices"

	"kwhere/internal/checks"
	"kwhere/ui"
	"kwhere/views/kit"
)

// link returns the action that another feature offers for a subject under a key, if any does.
func (v *screen) link(key string, about kit.Subject) []ui.Action {
	offered := v.Links(about)
	i := slices.IndexFunc(offered, func(a ui.Action) bool { return a.Keys[0] == key })
	if i < 0 {
		return nil
	}
	offered[i].Quiet = false
	return offered[i : i+1]
}

func topicOf(f checks.Finding) kit.Topic {
	topic := kit.Topic{Name: f.Topic}
	if len(f.Partitions) > 0 {
		topic.Partition = &f.Partitions[0].Partition
	}
	return topic
}

func groupOf(f checks.Finding) kit.Group {
	return kit.Group{Key: f.Group, Topic: f.Topic, Partition: topicOf(f).Partition}
}

func brokerOf(f checks.Finding) kit.Broker {
	return kit.Broker{ID: *f.Broker, Down: f.Kind == checks.BrokerDown}
}

// toPlace is enter, which opens the screen that shows a finding best.
func (v *screen) toPlace(f checks.Finding) []ui.Action {
	const help = "open the place of the finding"
	show := func(label string, about kit.Subject) []ui.Action {
		return []ui.Action{kit.Do("enter", label, help, func() { v.Show(about) })}
	}
	follow := func(key string, about kit.Subject) []ui.Action {
		actions := v.link(key, about)
		for i := range actions {
			actions[i].Keys, actions[i].Help = []string{"enter"}, help
		}
		return actions
	}
	switch {
	case f.Kind == checks.NoController:
		return follow("7", kit.TopLevel{})
	case f.Kind == checks.LaggingVoter:
		return show("quorum", kit.Quorum{})
	case f.Kind == checks.Flapping:
		return follow("r", groupOf(f))
	case f.Transaction != nil:
		t := f.Transaction
		about := kit.Transaction{ID: t.ID, ProducerID: t.ProducerID, HasProducer: t.ProducerID >= 0}
		if len(f.Partitions) > 0 {
			about.In = f.Partitions[0]
		}
		return show("transaction", about)
	case f.Connector != "":
		return show("connector", kit.Connector{Name: f.Connector})
	case f.Group.Name != "":
		return show("group", groupOf(f))
	case f.Broker != nil:
		return show("broker", brokerOf(f))
	case f.Setting != "":
		return follow("c", topicOf(f))
	case f.Topic != "":
		return show("topic", topicOf(f))
	}
	return nil
}

// toRemedy is the key that mends a finding, or looks closer. It is the same key as on the finding's own screen.
func (v *screen) toRemedy(f checks.Finding) []ui.Action {
	plan := func(key, label, help string, about kit.Subject) []ui.Action {
		return []ui.Action{kit.Writing(kit.Do(key, label, help, func() { v.Show(about) }))}
	}
	switch {
	case f.Setting != "":
		return v.link("e", kit.TopicSetting{Topic: f.Topic, Name: f.Setting})
	case f.Electable:
		return plan("E", "elect leaders", "hand the partitions of all topics to their preferred leaders", kit.Election{})
	case f.Balances:
		return plan("B", "balance", "even out the brokers' replicas and disks", kit.Balance{})
	}
	switch f.Kind {
	case checks.Offline, checks.UnderMinISR, checks.UnderReplicated:
		return v.link("d", topicOf(f))
	case checks.OneReplica:
		return v.link("R", kit.Topic{Name: f.Topic})
	case checks.OneRack:
		return plan("B", "balance", "spread the topic's replicas over the racks", kit.Balance{Topics: []string{f.Topic}})
	case checks.BrokerDown:
		if f.Severity == checks.Note { // it holds nothing
			return nil
		}
		return plan("D", "drain", "move every replica off the broker", kit.Drain{Broker: *f.Broker})
	case checks.Stuck:
		return v.link("i", groupOf(f))
	case checks.PastEnd:
		return v.link("R", groupOf(f))
	case checks.Expiring:
		return v.link("e", kit.TopicSetting{Topic: f.Topic, Name: "retention.ms"})
	}
	return nil
}
