package topics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openMoves(s *kit.Session, about kit.Topic) { s.Shell.Push(movesOf(s, about.Name)) }

func openAllMoves(s *kit.Session, about kit.Moves) {
	movesOf(s, "").show(about.Started, about.Throttled)
}

func askToReassign(s *kit.Session, about kit.Topic) {
	var ids []int32
	for _, broker := range s.Live.State.Latest().Value.Brokers {
		ids = append(ids, broker.ID)
	}
	brokers := kit.Prefilled("to brokers", human.IDs(ids),
		"The replicas are spread over these. Named partitions get exactly these, the preferred leader first.")
	partitions := kit.PartitionsField()
	replicas := kit.Hinted("replicas", "Another number of replicas for each partition.")
	replicas.Placeholder = "as now"
	throttle := kit.Hinted("throttle", "Bytes a second for each broker, such as 10MB. It is cleared when the moves end.")
	throttle.Placeholder = "none"
	s.AskFor("Reassign topic "+about.Name, []*ui.Field{brokers, partitions, replicas, throttle}, func() (kit.Proposal, error) {
		to, brokersErr := kit.NumbersIn(brokers)
		numbers, numbersErr := kit.NumbersIn(partitions)
		rate, rateErr := topics.ParseRate(throttle.Value())
		count, countErr := kit.WholeNumber[int16](replicas, 1)
		if kit.Typed(replicas) == "" {
			countErr = nil
		}
		placement := topics.Placement{Brokers: to, Partitions: numbers, Replicas: int(count), Throttle: rate}
		plan := func(ctx context.Context) (*topics.MovePlan, error) {
			return topics.Reassign(ctx, s.Cluster, about.Name, placement)
		}
		return kit.Moving(plan, func(started *topics.Reassignment) { movesOf(s, about.Name).show(started, rate > 0) }),
			cmp.Or(brokersErr, numbersErr, countErr, rateErr)
	})
}

// movesScreen shows the reassignment of one topic, or of all.
type movesScreen struct {
	kit.List[topics.Copy]
	// topic is empty for all.
	topic    string
	moving   *topics.Reassignment
	progress *kit.Watch[topics.Progress]

	// started and stopFollowing are set while moves that were started here are awaited.
	started       *topics.Reassignment
	throttled     bool
	stopFollowing func()
	result        string
	failure       error
	seen          bool // the outcome has been in view, so the next Open clears it
}

func movesOf(s *kit.Session, topic string) *movesScreen {
	return kit.Keep(s, "moves of "+topic, func() *movesScreen {
		moving, command := topics.Follow(s.Cluster, topic), []string{"topics", "reassign", "--", topic}
		pace := live.Every[topics.Progress](time.Second)
		if topic == "" {
			moving, command = topics.FollowAll(s.Cluster), []string{"brokers", "moves"}
			// Each look may read every topic's config, so a large cluster is asked less often.
			pace = func(topics.Progress) time.Duration {
				return time.Second + time.Duration(s.Live.State.Latest().Value.Partitions)*time.Millisecond/10
			}
		}
		read := func(ctx context.Context, _ topics.Progress) (topics.Progress, error) { return moving.Progress(ctx) }
		v := &movesScreen{topic: topic, moving: moving, progress: kit.Poll(s, pace, read)}
		v.List = kit.List[topics.Copy]{
			Session: s, Name: "moves", Watches: kit.Watches{v.progress}, Offers: v.offers,
			Table: ui.Table[topics.Copy]{ID: topics.Copy.String, Columns: copyColumns(), Command: func() []string { return command }},
			Rows:  func() []topics.Copy { return v.progress.Value.Copies },
		}
		return v
	})
}

func copyColumns() []ui.Column[topics.Copy] {
	const gaugeWidth = 20
	size := func(n int64) ui.Text {
		if n == cluster.Unknown {
			return ui.Dim("?")
		}
		return ui.Plain(human.Bytes(n))
	}
	return []ui.Column[topics.Copy]{
		{Title: "PARTITION", Shrink: 14, Names: true, Cell: func(c topics.Copy) ui.Text { return ui.Plain(c.String()) }},
		{Title: "FROM", Cell: func(c topics.Copy) ui.Text { return ui.Plain(human.IDs(c.From())) }},
		{Title: "TO", Cell: func(c topics.Copy) ui.Text { return ui.Plain(human.IDs(c.To())) }},
		{Title: "COPIED", Numeric: true, Cell: func(c topics.Copy) ui.Text { return size(c.Copied) }},
		{Title: "OF", Numeric: true, Cell: func(c topics.Copy) ui.Text { return size(c.Total) }},
		{Title: "PROGRESS", Optional: 1, Cell: func(c topics.Copy) ui.Text {
			return ui.Gauge(gaugeWidth, float64(max(c.Copied, 0))/float64(max(c.Total, 1)), themes.Accent)
		}},
	}
}

// show opens the screen, and follows the moves that were started, if any.
func (v *movesScreen) show(started *topics.Reassignment, throttled bool) {
	if started != nil {
		v.follow(started.Succeeding(v.started), throttled || v.throttled)
	}
	if v.Shell.Top() != v {
		v.Shell.Push(v)
	}
}

// follow awaits the moves whichever screen is in view, so that their throttle is cleared.
func (v *movesScreen) follow(moving *topics.Reassignment, throttled bool) {
	v.unfollow()
	v.started, v.throttled = moving, throttled
	ctx, cancel := context.WithCancel(v.Ctx)
	release := func() {}
	if throttled {
		release = v.HoldOpen("Replicas of " + v.name() + " are moving under a throttle. Afterwards, " + moving.Hint() + ".")
	}
	v.stopFollowing = func() { cancel(); release() }
	await := func(ctx context.Context) (string, error) { return moving.Await(ctx, func(topics.Progress, error) {}) }
	ui.Await(ctx, v.Shell, await, func(result string, err error) {
		v.unfollow()
		v.result, v.failure, v.seen = result, err, v.Shell.Top() == v
		v.Live.State.Refresh()
		switch {
		case v.seen:
		case err != nil:
			v.Shell.Fail(err)
		default:
			v.Shell.Notify(ui.Good(result))
		}
	})
}

func (v *movesScreen) name() string { return cmp.Or(v.topic, "all topics") }

func (v *movesScreen) unfollow() {
	if v.stopFollowing != nil {
		v.stopFollowing()
	}
	v.started, v.throttled, v.stopFollowing, v.result, v.failure = nil, false, nil, "", nil
	v.progress.Refresh()
}

func (v *movesScreen) Open(ctx context.Context) {
	if v.seen {
		v.result, v.failure = "", nil
	}
	v.seen = true
	v.List.Open(ctx)
}

func (v *movesScreen) offers(row topics.Copy, ok bool) []ui.Action {
	progress := v.progress.Value
	cancel := kit.Writing(kit.Do("X", "cancel moves", "return the moving partitions to their old replicas, and clear the throttle",
		v.proposeCancellation))
	switch {
	case len(progress.Copies) > 0:
	case progress.Throttled:
		cancel.Label = "clear the throttle"
	default:
		cancel.Unavailable = "nothing is moving"
	}
	other := kit.Do("R", "reassign", "move the topic's replicas, or change the throttle", func() {
		askToReassign(v.Session, kit.Topic{Name: v.topic})
	})
	if v.topic == "" {
		other = kit.Do("R", "throttle", "change the rate of the moves under way", func() { v.Show(kit.Throttle{}) })
		if len(progress.Copies) == 0 {
			other.Unavailable = "nothing is moving"
		}
	}
	actions := []ui.Action{cancel, kit.Writing(other)}
	if v.result != "" {
		actions = append(actions, kit.Writing(kit.Do("E", "elect leaders", "hand the partitions to their preferred leaders", v.elect)))
	}
	if !ok {
		return actions
	}
	target := kit.Replica{Broker: slices.Concat(row.Adding, row.To(), []int32{kafka.NoBroker})[0], TopicPartition: row.TopicPartition}
	return append(actions, v.ToPartition("enter", row.TopicPartition), v.ToBroker("open the broker that the partition moves to", target))
}

// elect is the step after moves, which change the preferred leaders and leave the leaders.
func (v *movesScreen) elect() {
	if v.topic == "" {
		v.Show(kit.Election{})
		return
	}
	proposeElection(v.Session, kit.Topic{Name: v.topic})
}

func (v *movesScreen) proposeCancellation() {
	moving := v.moving.Succeeding(v.started) // which knows the rates to put back
	v.Propose(kit.Proposal{
		Title:   "Cancel the moves of " + v.name(),
		Plan:    func(ctx context.Context) (*change.Plan, error) { return moving.Cancel(ctx, nil) },
		Applied: func() bool { v.unfollow(); return false },
	})
}

func (v *movesScreen) Render(width, height int) []ui.Text {
	head, progress := v.progress.Notice(width), v.progress.Value
	status := func(text ui.Text) []ui.Text { return append(ui.Facts(ui.Strong(v.name()), text).Wrap(width), head...) }
	switch {
	case !v.progress.Loaded():
		return head
	case len(progress.Copies) > 0:
		return kit.WithHeader(status(ui.Plain(progress.String())), width, height, v.Table.Render)
	case v.stopFollowing != nil:
		return status(ui.Dim("checking where the replicas are…"))
	case v.failure != nil:
		lines := status(nil)
		if v.result != "" { // the moves have ended, and fallen short
			lines = append(lines, ui.Paragraph(width, themes.Plain, v.result)...)
		}
		return append(lines, ui.Alert(width, themes.Bad, v.failure.Error())...)
	case progress.Throttled && v.result == "":
		return status(ui.Warning("nothing is moving, but a throttle is left"))
	}
	return append(status(ui.Dim("nothing is moving")), ui.Paragraph(width, themes.Good, v.result)...)
}
