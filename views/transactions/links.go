// Package transactions shows open transactions with what they hold back, and a topic's producers. It also aborts.
package transactions

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/text/suggest"
	"kwhere/ui"
	"kwhere/views/kit"
)

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Named("transactions", "open and hanging transactions, and what they hold back", func(s *kit.Session) {
		s.Shell.Push(newList(s, "", nil))
	}),
	kit.Named("producers", "who writes a topic", askTopic),
	kit.Offer(kit.Quiet(kit.Keyed(kit.TransactionKey, "writers", "show the topic's open transactions, and who writes it")),
		func(s *kit.Session, about kit.Topic) { s.Shell.Push(newTopicScreen(s, about.Name, nil)) }),
	kit.Opens(func(s *kit.Session, about kit.Transaction) {
		if about.In.Topic == "" {
			s.Shell.Push(newList(s, "", &about))
		} else {
			s.Shell.Push(newTopicScreen(s, about.In.Topic, &about))
		}
	}),
}

func askTopic(s *kit.Session) {
	var names []string
	for _, topic := range s.Live.State.Latest().Value.Topics {
		names = append(names, topic.Name)
	}
	topic := kit.Hinted("topic", "")
	s.Shell.Ask(&ui.Dialog{Title: "Producers", Verb: "open", Width: kit.PlanWidth, Fields: []*ui.Field{topic}, Submit: func() error {
		if name := kit.Typed(topic); !slices.Contains(names, name) {
			return fmt.Errorf("no topic is named %q%s", name, suggest.Question(name, names))
		}
		v := newTopicScreen(s, kit.Typed(topic), nil)
		v.tabs.Current, v.tabChosen = producersTab, true
		s.Shell.Push(v)
		return nil
	}})
}

const transactionsTab, producersTab = 0, 1

// topicScreen has a topic's transactions and its producers.
type topicScreen struct {
	topic        string
	tabs         kit.Tabs
	transactions *list
	producers    *producerList
	// tabChosen is set once the user, or a topic without open transactions, has decided which tab is shown.
	tabChosen bool
}

func newTopicScreen(s *kit.Session, topic string, wanted *kit.Transaction) *topicScreen {
	v := &topicScreen{
		topic: topic, tabs: kit.Tabs{Names: []string{"transactions", "producers"}},
		transactions: newList(s, topic, wanted), tabChosen: wanted != nil,
	}
	v.producers = newProducerList(s, topic, func(about kit.Transaction) {
		v.tabs.Current, v.transactions.wanted = transactionsTab, &about
	})
	return v
}

func (v *topicScreen) shown() ui.Screen {
	if v.tabs.Current == producersTab {
		return v.producers
	}
	return v.transactions
}

func (v *topicScreen) Title() string { return "transactions" }

func (v *topicScreen) Open(ctx context.Context) {
	v.transactions.Open(ctx)
	v.producers.Open(ctx)
}

func (v *topicScreen) Update(now time.Time) {
	v.transactions.Update(now)
	v.producers.Update(now)
	v.tabChosen = v.tabChosen || v.tabs.Current != transactionsTab
	if read := v.transactions.read; !v.tabChosen && read.Loaded() {
		v.tabChosen = true
		if len(read.Value) == 0 && read.Err == nil {
			v.tabs.Current = producersTab
		}
	}
}

func (v *topicScreen) Actions() []ui.Action { return append(v.tabs.Actions(), v.shown().Actions()...) }

func (v *topicScreen) Render(width, height int) []ui.Text {
	head := append(ui.Facts(ui.Strong(v.topic), v.transactions.summary()).Wrap(width), v.tabs.Render(width, nil))
	return kit.WithHeader(head, width, height, v.shown().Render)
}
