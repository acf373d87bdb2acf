package trace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/trace"
	"kwhere/internal/live"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// Screen follows one record. Given a key, it first searches, and follows the newest so far.
type Screen struct {
	*kit.Session
	topic string
	story trace.Story
	table ui.Table[trace.Reader]
	pager ui.Pager
	// ctx lasts while the screen is in view.
	ctx context.Context

	// key and search are nil if the offset was given.
	key    *trace.Key
	search *kit.Job[trace.SearchState]
	// followed is nil until a search has seen a record.
	followed *followedRecord
}

// followedRecord is the record that the screen traces again and again.
type followedRecord struct {
	at    trace.Sighting
	watch *kit.Watch[trace.Trace]
	stop  context.CancelFunc
}

func newScreen(s *kit.Session, topic string) *Screen {
	v := &Screen{Session: s, topic: topic, story: trace.Story{HasLogDirs: len(s.Settings.LogDirs) > 0}}
	v.table = ui.Table[trace.Reader]{ID: trace.Reader.Label, Columns: v.columns(), Command: v.command}
	return v
}

func (v *Screen) command() []string {
	at := v.followed.at
	return []string{"trace", "--partition", fmt.Sprint(at.Partition), "--offset", fmt.Sprint(at.Offset), "--", v.topic}
}

func traceRecord(s *kit.Session, about kit.Record) {
	switch r := about.Record; {
	case r.Offset >= 0:
		tracer := trace.NewTracer(s.Cluster, kafka.TopicPartition{Topic: about.Topic, Partition: about.Partition}, r.Offset)
		tracer.Expect(*r)
		v := newScreen(s, about.Topic)
		v.setFollowed(trace.Sighting{Partition: about.Partition, Offset: r.Offset}, tracer)
		s.Shell.Push(v)
	case r.Key != nil:
		traceKey(s, about.Topic, trace.Key{Bytes: r.Key})
	default:
		s.Shell.Fail(errors.New("this record has no offset and no key to find it by"))
	}
}

func askKey(s *kit.Session, about kit.Topic) {
	s.AskKey(about.Name, "Trace a key in "+about.Name, "trace", func(key trace.Key) { traceKey(s, about.Name, key) })
}

func traceKey(s *kit.Session, topic string, key trace.Key) {
	v := newScreen(s, topic)
	v.key, v.story.Key = &key, key.Text
	s.Shell.Push(v)
}

func (v *Screen) Title() string {
	if v.key == nil {
		return fmt.Sprintf("trace %d @ %d", v.followed.at.Partition, v.followed.at.Offset)
	}
	return "trace " + evidence.Typed(v.key.Text, v.key.Bytes)
}

func (v *Screen) Open(ctx context.Context) {
	v.ctx = ctx
	if v.followed != nil {
		v.followed.open(ctx)
	}
	if v.key != nil && (v.search == nil || v.searching()) { // a search that was covered starts over
		v.startSearch()
	}
}

func (v *Screen) searching() bool { return v.search != nil && !v.search.Value.Ended }

func (v *Screen) startSearch() {
	v.search = kit.Start(v.ctx, v.Session, func(ctx context.Context, feed *live.Feed[trace.SearchState]) {
		trace.PublishSearch(ctx, v.Cluster, v.topic, *v.key, feed)
	})
	v.Update(time.Now())
}

func (v *Screen) setFollowed(at trace.Sighting, tracer *trace.Tracer) {
	tracer.Decoder = v.RecordDecoder(v.topic)
	v.followed = &followedRecord{at: at, watch: kit.Fill(v.Session, tracer.Follow)}
}

func (f *followedRecord) open(ctx context.Context) {
	ctx, f.stop = context.WithCancel(ctx)
	f.watch.Open(ctx)
}

func (v *Screen) Update(now time.Time) {
	if v.search != nil && v.search.Update() {
		v.story.Search = new(v.search.Value.Search)
		v.followNewest()
	}
	v.story.Now, v.story.Trace = now, trace.Trace{}
	if v.followed != nil {
		v.followed.watch.Update()
		v.story.Trace = v.followed.watch.Value
	}
	v.table.SetRows(v.story.Readers)
}

// followNewest moves on to the newest record that the search has seen, or to none.
func (v *Screen) followNewest() {
	newest, found := v.search.Value.Newest()
	if v.followed != nil && (!found || v.followed.at != newest) {
		v.followed.stop()
		v.followed = nil
	}
	if found && v.followed == nil {
		v.setFollowed(newest, newest.Tracer(v.Cluster, v.topic))
		v.followed.open(v.ctx)
	}
}

func (v *Screen) Actions() (actions []ui.Action) {
	if v.searching() {
		actions = append(actions, kit.Do("s", "stop", "stop the search, and keep what it has found", v.search.Stop))
	}
	partition, topic := v.story.Partition.Partition, kit.Topic{Name: v.topic}
	if reader, ok := v.table.Selected(); ok {
		group := kit.Group{Key: reader.Key(), Topic: v.topic, Partition: &partition}
		actions = append(actions, kit.Do("enter", "group", "open the group under the cursor", func() { v.Show(group) }),
			kit.Quiet(v.ToCommit(reader.Claim)), v.table.ExportAction(v.Shell))
	}
	if v.key != nil && !v.searching() {
		actions = append(actions, kit.Do("r", "again", "look for a newer record with this key", v.startSearch))
	}
	if v.story.Partitions > 0 {
		actions = append(actions, kit.Quiet(v.ToPartition("p", v.story.TopicPartition)), v.ToLeader(v.story.Partition))
	}
	if blocker := v.story.Blocker; blocker != nil {
		actions = append(actions, v.ToTransaction(kit.TransactionOf(blocker.ProducerID, v.story.TopicPartition)))
	}
	if v.story.HasRecord() {
		at := kit.Offset{TopicPartition: v.story.TopicPartition, Offset: v.followed.at.Offset}
		actions = append(actions, kit.Quiet(kit.Do("m", "record", "open the record among its neighbours", func() { v.Show(at) })))
		found := v.story.Record
		links := v.Links(kit.Record{Topic: v.topic, Partition: partition, Record: new(found.Record), Outcome: found.Batch.Outcome})
		actions = append(actions, slices.DeleteFunc(links, func(a ui.Action) bool { return slices.Contains(a.Keys, kit.TraceKey) })...)
	}
	return slices.Concat(actions, []ui.Action{
		kit.Do(kit.TraceKey, "other key", "trace another key", func() { askKey(v.Session, topic) }),
		kit.Do("A", "audit", "audit the topic", func() { v.Show(kit.Routing{Topic: v.topic}) }),
		kit.Quiet(kit.Do("y", "copy", "copy the verdict and the path", v.copy)),
	}, v.scrolling())
}

// HasRecord reports that the record has been found.
func (v *Screen) HasRecord() bool { return v.story.HasRecord() }
