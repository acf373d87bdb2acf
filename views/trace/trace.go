package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/trace"
	"kwhere/internal/live"
	"kwhere/internal/serde"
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

	// key is nil if the offset was given.
	key        []byte
	searches   *live.Feed[trace.Search]
	stopSearch context.CancelFunc
	searching  bool

	followed   *followedRecord
	stopFollow context.CancelFunc
}

type followedRecord struct {
	trace.Sighting
	tracer *trace.Tracer
	feed   *live.Feed[trace.Trace]
}

func newTraceScreen(s *kit.Session, topic string) *Screen {
	v := &Screen{Session: s, topic: topic, story: trace.Story{HasLogDirs: len(s.Settings.LogDirs) > 0}}
	v.table = ui.Table[trace.Reader]{ID: trace.Reader.Label, Columns: v.columns()}
	return v
}

func traceRecord(s *kit.Session, about kit.Record) {
	switch {
	case about.Record.Offset >= 0:
		v := newTraceScreen(s, about.Topic)
		v.aim(trace.Sighting{Partition: about.Partition, Offset: about.Record.Offset})
		v.followed.tracer.Expect(*about.Record)
		s.Shell.Push(v)
	case about.Record.Key != nil:
		traceByKey(s, about.Topic, "", about.Record.Key)
	default:
		s.Shell.Fail(errors.New("this record has no offset and no key to find it by"))
	}
}

// keyFormat is how the key that was last traced in a topic was encoded.
type keyFormat struct{ name string }

func askTraceKey(s *kit.Session, about kit.Topic) {
	var formats []string
	for _, t := range serde.Types() {
		formats = append(formats, string(t))
	}
	last := kit.Keep(s, about.Name, func() *keyFormat { return new(keyFormat) })
	key := kit.Hinted("key", "The newest record with this key is found, wherever it is.")
	configured, _ := serde.TypeOfSerializer(serde.KeySerializer(s.Settings.Producer)) // another class is no hint
	format := kit.Prefilled("format", cmp.Or(last.name, string(configured), formats[0]), "How the producer turns the key into bytes.", formats...)
	s.Shell.Ask(&ui.Dialog{Title: "Trace a key in " + about.Name, Fields: []*ui.Field{key, format}, Verb: "trace", Submit: func() error {
		encoded, err := serde.Type(format.Value()).Encode(key.Value())
		if err == nil {
			last.name = format.Value()
			traceByKey(s, about.Name, key.Value(), encoded)
		}
		return err
	}})
}

func traceByKey(s *kit.Session, topic, typed string, key []byte) {
	v := newTraceScreen(s, topic)
	v.key, v.story.Key = key, typed
	s.Shell.Push(v)
}

func (v *Screen) Title() string {
	if v.key == nil {
		return fmt.Sprintf("trace %d @ %d", v.followed.Partition, v.followed.Offset)
	}
	return "trace " + evidence.Typed(v.story.Key, v.key)
}

func (v *Screen) Open(ctx context.Context) {
	v.ctx = ctx
	if v.followed != nil {
		v.follow()
	}
	if v.key != nil && (v.searches == nil || v.searching) { // a search that was covered starts over
		v.search()
	}
}

func (v *Screen) search() {
	ctx, cancel := context.WithCancel(v.ctx)
	feed := live.NewFeed[trace.Search](v.Shell.Wake)
	v.searches, v.stopSearch, v.searching = feed, cancel, true
	ui.Await(v.ctx, v.Shell, func(context.Context) (trace.Search, error) {
		defer cancel()
		return trace.FindKey(ctx, v.Cluster, v.topic, v.key, func(s trace.Search) { feed.Publish(s, nil) })
	}, func(search trace.Search, err error) {
		v.searching = false
		if err != nil && !errors.Is(err, context.Canceled) {
			feed.Fail(err)
		} else {
			feed.Publish(search, nil)
		}
	})
}

func (v *Screen) aim(at trace.Sighting) {
	tracer := trace.NewTracer(v.Cluster, kafka.TopicPartition{Topic: v.topic, Partition: at.Partition}, at.Offset)
	tracer.ExpectKey(v.key)
	v.followed = &followedRecord{at, tracer, live.NewFeed[trace.Trace](v.Shell.Wake)}
}

func (v *Screen) follow() {
	if v.stopFollow != nil {
		v.stopFollow()
	}
	ctx, cancel := context.WithCancel(v.ctx)
	v.stopFollow = cancel
	followed := v.followed
	v.Shell.Go(ctx, func(ctx context.Context) {
		followed.feed.Poll(ctx, live.Every[trace.Trace](time.Second), func(ctx context.Context, _ trace.Trace) (trace.Trace, error) {
			return followed.tracer.Trace(ctx)
		})
	})
}

func (v *Screen) Update(now time.Time) {
	v.story.Now = now
	if v.searches != nil {
		v.story.Search = new(v.searches.Latest().Value)
		switch seen := v.story.Search.Sightings; {
		case len(seen) > 0 && (v.followed == nil || v.followed.Sighting != seen[0]):
			v.aim(seen[0])
			v.follow()
		case len(seen) == 0 && v.followed != nil:
			v.stopFollow()
			v.followed = nil
		}
	}
	v.story.Trace = (trace.Trace{})
	if v.followed != nil {
		v.story.Trace = v.followed.feed.Latest().Value
	}
	v.table.SetRows(v.story.Readers)
}

func (v *Screen) Actions() (actions []ui.Action) {
	if v.searching {
		actions = append(actions, kit.Do("s", "stop", "stop the search, and keep what it has found", v.stopSearch))
	}
	partition, topic := v.story.Partition.Partition, kit.Topic{Name: v.topic}
	if reader, ok := v.table.Selected(); ok {
		group := kit.Group{Key: reader.Key(), Topic: v.topic, Partition: &partition}
		actions = append(actions, kit.Do("enter", "group", "open the group under the cursor", func() { v.Session.Show(group) }))
	}
	if v.key != nil && !v.searching {
		actions = append(actions, kit.Do("r", "again", "look for a newer record with this key", v.search))
	}
	if v.story.HasRecord() {
		links := v.Links(kit.Record{Topic: v.topic, Partition: partition, Record: new(v.story.Record.Record)})
		actions = append(actions, slices.DeleteFunc(links, func(a ui.Action) bool { return slices.Contains(a.Keys, kit.TraceKey) })...)
	}
	return slices.Concat(actions, []ui.Action{
		kit.Do(kit.TraceKey, "other key", "trace another key", func() { askTraceKey(v.Session, topic) }),
		kit.Do(kit.AuditKey, "audit", "audit the topic", func() { v.FollowLink(kit.AuditKey, topic) }),
		kit.Quiet(kit.Do("y", "copy", "copy the verdict and the path", v.copy)),
	}, v.scrolling())
}

// HasRecord reports that the record has been found.
func (v *Screen) HasRecord() bool { return v.story.HasRecord() }
