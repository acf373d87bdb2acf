package views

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
)

const traceKey = "t"

// traceScreen follows one record. Given a key, it first searches, and follows the newest so far.
type traceScreen struct {
	*session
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

func newTraceScreen(s *session, topic string) *traceScreen {
	v := &traceScreen{session: s, topic: topic, story: trace.Story{HasLogDirs: len(s.settings.LogDirs) > 0}}
	v.table = ui.Table[trace.Reader]{ID: trace.Reader.Label, Columns: v.columns()}
	return v
}

func traceRecord(s *session, about subject) {
	switch {
	case about.record.Offset >= 0:
		v := newTraceScreen(s, about.topic)
		v.aim(trace.Sighting{Partition: *about.partition, Offset: about.record.Offset})
		v.followed.tracer.Expect(*about.record)
		s.shell.Push(v)
	case about.record.Key != nil:
		traceByKey(s, about.topic, "", about.record.Key)
	default:
		s.shell.Fail(errors.New("this record has no offset and no key to find it by"))
	}
}

func askTraceKey(s *session, about subject) {
	var formats []string
	for _, t := range serde.Types() {
		formats = append(formats, string(t))
	}
	key := hinted("key", "The newest record with this key is found, wherever it is.")
	configured, _ := serde.TypeOfSerializer(serde.KeySerializer(s.settings.Producer)) // another class is no hint
	format := prefilled("format", cmp.Or(s.keyFormats[about.topic], string(configured), formats[0]), "How the producer turns the key into bytes.", formats...)
	s.shell.Ask(&ui.Dialog{Title: "Trace a key in " + about.topic, Fields: []*ui.Field{key, format}, Verb: "trace", Submit: func() error {
		encoded, err := serde.Type(format.Value()).Encode(key.Value())
		if err == nil {
			s.keyFormats[about.topic] = format.Value()
			traceByKey(s, about.topic, key.Value(), encoded)
		}
		return err
	}})
}

func traceByKey(s *session, topic, typed string, key []byte) {
	v := newTraceScreen(s, topic)
	v.key, v.story.Key = key, typed
	s.shell.Push(v)
}

func (v *traceScreen) Title() string {
	if v.key == nil {
		return fmt.Sprintf("trace %d @ %d", v.followed.Partition, v.followed.Offset)
	}
	return "trace " + evidence.Typed(v.story.Key, v.key)
}

func (v *traceScreen) Open(ctx context.Context) {
	if v.ctx = ctx; v.followed != nil {
		v.follow()
	}
	if v.key != nil && (v.searches == nil || v.searching) { // a search that was covered starts over
		v.search()
	}
}

func (v *traceScreen) search() {
	ctx, cancel := context.WithCancel(v.ctx)
	feed := live.NewFeed[trace.Search](v.shell.Wake)
	v.searches, v.stopSearch, v.searching = feed, cancel, true
	ui.Await(v.ctx, v.shell, func(context.Context) (trace.Search, error) {
		defer cancel()
		return trace.FindKey(ctx, v.cluster, v.topic, v.key, func(s trace.Search) { feed.Publish(s, nil) })
	}, func(search trace.Search, err error) {
		if v.searching = false; err != nil && !errors.Is(err, context.Canceled) {
			feed.Fail(err)
		} else {
			feed.Publish(search, nil)
		}
	})
}

func (v *traceScreen) aim(at trace.Sighting) {
	tracer := trace.NewTracer(v.cluster, kafka.TopicPartition{Topic: v.topic, Partition: at.Partition}, at.Offset)
	tracer.ExpectKey(v.key)
	v.followed = &followedRecord{at, tracer, live.NewFeed[trace.Trace](v.shell.Wake)}
}

func (v *traceScreen) follow() {
	if v.stopFollow != nil {
		v.stopFollow()
	}
	ctx, cancel := context.WithCancel(v.ctx)
	v.stopFollow = cancel
	followed := v.followed
	v.shell.Go(ctx, func(ctx context.Context) {
		followed.feed.Poll(ctx, live.Every[trace.Trace](time.Second), func(ctx context.Context, _ trace.Trace) (trace.Trace, error) {
			return followed.tracer.Trace(ctx)
		})
	})
}

func (v *traceScreen) Update(now time.Time) {
	if v.story.Now = now; v.searches != nil {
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
	if v.story.Trace = (trace.Trace{}); v.followed != nil {
		v.story.Trace = v.followed.feed.Latest().Value
	}
	v.table.SetRows(v.story.Readers)
}

func (v *traceScreen) Actions() (actions []ui.Action) {
	if v.searching {
		actions = append(actions, do("s", "stop", "stop the search, and keep what it has found", v.stopSearch))
	}
	about := subject{topic: v.topic, partition: new(v.story.Partition.Partition)}
	if reader, ok := v.table.Selected(); ok {
		about.group = reader.Key()
		actions = append(actions, do("enter", "group", "open the group under the cursor", func() { openGroup(v.session, about) }))
	}
	if v.key != nil && !v.searching {
		actions = append(actions, do("r", "again", "look for a newer record with this key", v.search))
	}
	if v.story.HasRecord() {
		about.record = new(v.story.Record.Record)
		actions = append(actions, slices.DeleteFunc(v.links(onRecord, about), func(a ui.Action) bool { return slices.Contains(a.Keys, traceKey) })...)
	}
	return slices.Concat(actions, []ui.Action{
		do(traceKey, "other key", "trace another key", func() { askTraceKey(v.session, about) }),
		do(auditKey, "audit", "audit the topic", func() { openAudit(v.session, about) }),
		quiet(do("y", "copy", "copy the verdict and the path", v.copy)),
	}, v.scrolling())
}
