package records

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/count"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/ui"
	"kwhere/views/kit"
)

var countAction = kit.Quiet(kit.Keyed("#", "count", "chart the records over time, or count them by any field"))

// countScreen draws a count as bars. It starts as a chart of offsets over time, which needs no record to be read.
type countScreen struct {
	*kit.Session
	place searchPlace
	among records.Query
	query count.Query
	// charting is set for the chart of offsets, and from and to if that is of a part of the time.
	charting bool
	from, to time.Time

	ctx     context.Context // lasts while the screen is in view
	job     *kit.Job[countState]
	started time.Time
	formats topicFormats
	state   countState
	table   ui.Table[count.Row]
	largest float64
}

// countState is a report, of which a chart has only the rows and what they lack.
type countState struct {
	count.Report
	chart count.Chart
}

func openChart(s *kit.Session, about kit.SomeTopics) {
	s.Shell.Push(&countScreen{Session: s, among: records.Query{Topics: strings.Join(about.TopicNames(), " ")}, charting: true})
}

// summaryActions count what the screen shows, or find its newest records.
func (v *screen) summaryActions() []ui.Action {
	place := searchPlace{log: v.log, absent: v.absent, topic: v.topic, partition: v.partition}
	chart, latest := countAction, latestAction
	chart.Run = func() {
		v.Shell.Push(&countScreen{Session: v.Session, place: place, among: records.Query{Topics: v.topic}, charting: true})
	}
	latest.Run = func() { v.Shell.Push(newLatestScreen(v.Session, place)) }
	if v.log != nil {
		if err := v.log.CheckReachesEnd(); err != nil {
			latest.Unavailable = err.Error()
		}
	}
	return []ui.Action{chart, latest}
}

// consumable is what a consumer would get of the named topics.
func (p searchPlace) consumable(s *kit.Session, q records.Query) records.Source {
	switch partition := p.partitionFor(q); {
	case p.log != nil:
		return records.DiskFrom(p.log.Log, p.log.Start, p.absent...)
	case partition != nil:
		return records.Brokers(s.Cluster.Kafka, p.topic, *partition)
	}
	return records.Topics(s.Cluster.Kafka, q.Words())
}

func (v *countScreen) topics() []string {
	if v.place.log != nil {
		return []string{v.place.log.Topic}
	}
	return v.among.Words()
}

func (v *countScreen) Title() string {
	if v.charting {
		return "chart"
	}
	return "count"
}

func (v *countScreen) Open(ctx context.Context) {
	v.ctx = ctx
	if !v.state.Done {
		v.start()
	}
}

func (v *countScreen) start() {
	if v.job != nil {
		v.job.Stop()
	}
	v.started, v.state, v.table.Columns = time.Now(), countState{}, v.columns()
	v.table.ID = func(r count.Row) string { return v.query.Label(r) + " " + r.From.String() }
	v.table.Words, v.table.Caveats = v.query.Label, v.notices
	v.formats, v.table.Command = formatsOf(v.Session, v.topics()), nil
	if v.charting || v.query.Edges == nil && !v.formats.differ {
		v.table.Command = v.command
	}
	v.table.SetRows(nil)
	source, decoder, among, query := v.place.consumable(v.Session, v.among), v.TopicsDecoder(), v.among, v.query
	v.job = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[countState]) {
		publish := func(state countState) {
			if ctx.Err() == nil {
				feed.Publish(state, nil)
			}
		}
		if !v.charting {
			count.Survey(ctx, source, decoder, among, query, func(r count.Report) { publish(countState{Report: r}) })
			return
		}
		chart, err := count.NewChart(ctx, source, v.from, v.to, count.ChartBars)
		publish(countState{count.Report{Done: true, Err: err, Rows: chart.Rows, Missing: chart.Missing}, chart})
	})
}

func (v *countScreen) Update(time.Time) {
	if !v.job.Update() || !v.job.Loaded() {
		return
	}
	v.state, v.largest = v.job.Value, 0
	if v.charting {
		v.query.Edges = append([]time.Time{}, v.state.chart.Edges...)
		v.table.Words = v.query.Label
	}
	for _, row := range v.state.Rows {
		v.largest = max(v.largest, v.size(row))
	}
	v.table.SetRows(v.state.Rows)
}

// size is what a row's bar stands for.
func (v *countScreen) size(row count.Row) float64 {
	switch v.query.Order {
	case "bytes":
		return float64(row.Bytes)
	case "sum":
		sum, _ := strconv.ParseFloat(string(row.Sum), 64) // no sum has no bar
		return sum
	}
	return float64(row.Count)
}

func (v *countScreen) Actions() (actions []ui.Action) {
	row, selected := v.table.Selected()
	if selected {
		actions = append(actions, kit.Do("enter", "records", "show this bar's records", func() { v.showRecords(row) }))
	}
	if v.charting && v.state.Done && v.state.Err == nil {
		actions = append(actions, kit.Do("c", "count exactly", "read the records, and count them for the same bars", v.countExactly))
	}
	actions = append(actions, kit.Do("b", "count by", "count by a field, the key, the partition, hour or day, with sums", v.ask))
	if selected && v.charting && !row.From.IsZero() && row.To.Sub(row.From) > time.Second {
		actions = append(actions, kit.Do("z", "zoom", "chart the time of this bar", func() {
			v.Shell.Push(&countScreen{Session: v.Session, place: v.place, among: v.among, charting: true, from: row.From, to: row.To})
		}))
	}
	return slices.Concat(actions, []ui.Action{kit.Quiet(kit.Do("r", "again", "count again, up to the present end", v.start))},
		v.table.Actions(v.Shell))
}

func (v *countScreen) showRecords(row count.Row) {
	place := v.place
	if row.Partition != nil && place.log == nil {
		place.topic, place.partition = row.Partition.Topic, &row.Partition.Partition
	}
	query := v.query.Narrow(v.among, row, v.started)
	place.quotesRecord = query.Key != v.among.Key || query.Where != v.among.Where
	v.Shell.Push(newSearchScreen(v.Session, place, query))
}

// zoomed is the search for the time that the screen is about.
func (v *countScreen) zoomed() records.Query {
	if v.from.IsZero() {
		return v.among
	}
	return count.Query{}.Narrow(v.among, count.Row{From: v.from, To: v.to}, v.started)
}

func (v *countScreen) countExactly() {
	v.Shell.Push(&countScreen{Session: v.Session, place: v.place, among: v.zoomed(), query: count.Query{Edges: v.query.Edges}})
}

func (v *countScreen) ask() {
	const times = "As in 2026-12-25 14:05, 09:30 or -15m."
	among := v.zoomed()
	by := kit.Prefilled("by", v.query.By, "A field such as .value.state, any jq, or key, partition, topic, hour or day.")
	sum := kit.Prefilled("sum", v.query.Sum, "A field whose numbers are added up, as in .value.total.")
	where := kit.Prefilled("where", among.Where, "Only the records for which this jq holds, as in .value.total > 100.")
	from, to := kit.Prefilled("from", among.From, times), kit.Prefilled("to", among.To, times)
	order := kit.Hinted("bars", "What the bars and the order go by.", count.Orders...)
	if v.query.Order != "" {
		order.Set(v.query.Order)
	}
	by.History, sum.History, where.History = "count by", "count sum", "search jq"
	by.Placeholder, from.Placeholder, to.Placeholder = "nothing: one count of all", "the oldest record", "now"
	v.Shell.Ask(&ui.Dialog{Title: "Count " + v.place.name(among), Verb: "count", Fields: []*ui.Field{by, sum, where, from, to, order},
		Submit: func() error {
			among.Where, among.From, among.To = kit.Typed(where), kit.Typed(from), kit.Typed(to)
			query := count.Query{By: kit.Typed(by), Sum: kit.Typed(sum), Order: order.Value()}
			if _, err := count.New(query, nil); err != nil {
				return err
			}
			if among != (records.Query{Topics: among.Topics}) {
				if err := among.Check(); err != nil {
					return err
				}
			}
			show := v.Shell.Replace
			if v.charting {
				show = v.Shell.Push
			}
			show(&countScreen{Session: v.Session, place: v.place, among: among, query: query})
			return nil
		}})
}

// command prints the chart, or all groups of the count.
func (v *countScreen) command() []string {
	args, names := []string{v.Title()}, v.among.Words()
	if v.place.log != nil {
		args, names = []string{"log", v.Title()}, []string{v.place.log.Path}
	} else if partition := v.place.partitionFor(v.among); partition != nil {
		args = append(args, "--partition", strconv.Itoa(int(*partition)))
	}
	among, formats := v.among, v.formats.flags()
	if v.charting {
		among, formats = v.zoomed(), nil
	}
	for _, flag := range [][3]string{
		{"--by", v.query.By}, {"--sum", v.query.Sum}, {"--order", cmp.Or(v.query.Order, "count"), "count"},
		{"--where", among.Where}, {"--from", among.From}, {"--to", among.To},
	} {
		if usual := flag[2]; flag[1] != usual {
			args = append(args, flag[:2]...)
		}
	}
	return slices.Concat(args, formats, []string{"--"}, names)
}
