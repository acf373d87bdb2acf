package brokers

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"kwhere/internal/brokers"
	"kwhere/internal/change"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// changes are the keys that change the whole cluster. Only the list of brokers has them.
func changes(s *kit.Session, broker int32) []ui.Action {
	show := func(action ui.Action, about kit.Subject) ui.Action {
		action.Run = func() { s.Show(about) }
		return action
	}
	return []ui.Action{
		show(kit.Writing(kit.Keyed("D", "drain", "move every replica off the broker")), kit.Drain{Broker: broker}),
		show(kit.Writing(kit.Keyed("B", "balance", "even out the brokers' replicas and disks")), kit.Balance{}),
		show(kit.Changing("E", "elect leaders", "hand the partitions of all topics to their preferred leaders"), kit.Election{}),
		show(kit.Quiet(kit.Keyed("W", "watch moves", "watch, throttle or cancel the moves of all topics")), kit.Moves{}),
	}
}

func topicsField(names []string) *ui.Field {
	field := kit.Prefilled("topics", strings.Join(names, ","), "Names such as orders,payments. Leave it empty for all.")
	field.Placeholder = "all"
	return field
}

func namesIn(field *ui.Field) []string {
	return strings.Fields(strings.ReplaceAll(field.Value(), ",", " "))
}

func throttleField() *ui.Field {
	field := kit.Prefilled("throttle", brokers.DefaultThrottle, "Bytes a second for each broker, or none. Cleared when the moves end.")
	field.Placeholder = "none"
	return field
}

// optionFields are the fields that a drain and a balance share.
type optionFields struct{ topics, throttle, exclude *ui.Field }

func newOptionFields(names []string, excludeHint string) optionFields {
	f := optionFields{topicsField(names), throttleField(), kit.Hinted("exclude", excludeHint)}
	f.exclude.Placeholder = "none"
	return f
}

func (f optionFields) read() (brokers.Options, error) {
	exclude, excludeErr := kit.NumbersIn(f.exclude)
	rate, rateErr := topics.ParseRate(f.throttle.Value())
	return brokers.Options{Topics: namesIn(f.topics), Exclude: exclude, Throttle: rate}, cmp.Or(rateErr, excludeErr)
}

func askToDrain(s *kit.Session, about kit.Drain) {
	id := ""
	if about.Broker != kafka.NoBroker {
		id = strconv.Itoa(int(about.Broker))
	}
	which := kit.Prefilled("brokers", id, "The brokers to empty, such as 4 or 4,5. They may be down.")
	f := newOptionFields(nil, "Brokers that get none of the replicas.")
	partly := kit.Hinted("partly", "Whether to move the other replicas if some have nowhere to go.", "no", "yes")
	s.AskFor("Drain a broker", []*ui.Field{which, f.topics, f.throttle, f.exclude, partly}, func() (kit.Proposal, error) {
		ids, idsErr := kit.NumbersIn(which)
		options, err := f.read()
		draining := brokers.Draining{Options: options, Brokers: ids, Partly: partly.Value() == "yes"}
		return moving(s, options, func(ctx context.Context) (*topics.MovePlan, error) {
			return brokers.Drain(ctx, s.Cluster, draining)
		}), cmp.Or(idsErr, err)
	})
}

func askToBalance(s *kit.Session, about kit.Balance) {
	f := newOptionFields(about.Topics, "Brokers that neither give nor get replicas, such as one that was drained.")
	s.AskFor("Balance the brokers", []*ui.Field{f.topics, f.throttle, f.exclude}, func() (kit.Proposal, error) {
		options, err := f.read()
		return moving(s, options, func(ctx context.Context) (*topics.MovePlan, error) {
			return brokers.Balance(ctx, s.Cluster, options)
		}), err
	})
}

func askToThrottle(s *kit.Session, _ kit.Throttle) {
	names, throttle := topicsField(nil), kit.Prefilled("throttle", brokers.DefaultThrottle, "Bytes a second for each broker.")
	s.AskFor("Throttle the moves", []*ui.Field{throttle, names}, func() (kit.Proposal, error) {
		rate, err := topics.ParseRate(throttle.Value())
		options := brokers.Options{Topics: namesIn(names), Throttle: rate}
		return moving(s, options, func(ctx context.Context) (*topics.MovePlan, error) {
			return brokers.Throttle(ctx, s.Cluster, options)
		}), err
	})
}

// moving proposes moves, and hands them to the screen that follows them.
func moving(s *kit.Session, options brokers.Options, makePlan func(context.Context) (*topics.MovePlan, error)) kit.Proposal {
	return kit.Moving(makePlan, func(started *topics.Reassignment) {
		s.Show(kit.Moves{Started: started, Throttled: options.Throttle > 0})
	})
}

func askToElect(s *kit.Session, about kit.Election) {
	field := topicsField(about.Topics)
	s.AskFor("Elect the preferred leaders", []*ui.Field{field}, func() (kit.Proposal, error) {
		names := namesIn(field)
		return kit.Proposal{Plan: func(ctx context.Context) (*change.Plan, error) {
			election, err := brokers.Elect(ctx, s.Cluster, names)
			return election.Plan, err
		}}, nil
	})
}
