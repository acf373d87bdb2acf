package records

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/live"
	"kwhere/internal/records"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

func openTopic(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newScreen(s, about.Name, nil))
}

func openPartition(s *kit.Session, about kit.Topic) {
	s.Shell.Push(newScreen(s, about.Name, about.Partition))
}

func openAtOffset(s *kit.Session, about kit.Offset) {
	v := newScreen(s, about.Topic, &about.Partition)
	v.following = false
	v.loading = func() { v.seek(when.Position{Kind: when.Offset, Offset: about.Offset}) }
	s.Shell.Push(v)
}

// screen shows a window of records from the brokers or from disk: while
// following the newest, and otherwise those around the cursor.
type screen struct {
	*kit.Session
	topic     string
	partition *int32 // the only one shown
	logPath   string // empty for the brokers
	logStart  int64  // on disk, records below it are deleted
	log       *disk.Log
	absent    []error // offsets that the log's files lack
	browser   records.Browser
	list      list
	query     records.Query // the last search

	ctx       context.Context    // lasts while the screen is in view
	stop      context.CancelFunc // ends the load or the following
	loading   func()             // starts the load that is under way or was cut short
	following bool
	tail      *kit.Job[records.Tail]
	arrivals  arrivalRate

	window records.Window
	loaded bool
	err    error
}

func newScreen(s *kit.Session, topic string, partition *int32) *screen {
	v := &screen{Session: s, topic: topic, following: true, stop: func() {}}
	v.browser.Decoder, v.list = s.RecordDecoder(topic), newList(0)
	v.showPartition(partition)
	return v
}

// newDiskScreen shows the records in a partition's files, or in one
// segment: from an offset, or with a negative one the newest.
func newDiskScreen(s *kit.Session, log *disk.Log, absent []error, offset int64) *screen {
	v := &screen{Session: s, topic: log.Topic, partition: &log.Partition, logPath: log.Path, stop: func() {}}
	v.browser = records.Browser{Source: records.Disk(log.Log, absent...), Decoder: s.RecordDecoder(log.Topic), Uncommitted: true}
	v.log, v.absent, v.logStart, v.list = log, absent, log.Start, newList(log.Start)
	position := when.Position{Kind: when.Latest}
	if offset >= 0 {
		position = when.Position{Kind: when.Offset, Offset: offset}
	}
	v.loading = func() { v.seek(position) }
	return v
}

func (v *screen) showPartition(partition *int32) {
	v.partition, v.browser.Source = nil, records.Brokers(v.Cluster.Kafka, v.topic)
	if partition != nil {
		v.partition, v.browser.Source = new(*partition), records.Brokers(v.Cluster.Kafka, v.topic, *partition)
	}
}

func (v *screen) name() string {
	switch {
	case v.logPath != "":
		return filepath.Base(v.logPath)
	case v.partition != nil:
		return kafka.TopicPartition{Topic: v.topic, Partition: *v.partition}.String()
	}
	return v.topic
}

func (v *screen) Title() string { return "records" }

func (v *screen) Open(ctx context.Context) {
	v.ctx = ctx
	switch {
	case v.following:
		v.follow()
	case v.loading != nil:
		v.loading()
	}
}

// restart ends what was being read, and returns the context for what comes next.
func (v *screen) restart() context.Context {
	v.pause()
	var ctx context.Context
	ctx, v.stop = context.WithCancel(v.ctx)
	return ctx
}

func (v *screen) pause() {
	v.stop()
	v.following, v.loading = false, nil
}

// hold pauses following, so that the record under the cursor stays the one that the user meant.
func (v *screen) hold() {
	if v.following && v.loaded {
		v.pause()
	}
}

func (v *screen) follow() {
	ctx, browser := v.restart(), v.browser
	v.following, v.arrivals = true, arrivalRate{}
	v.tail = kit.Start(ctx, v.Session, func(ctx context.Context, feed *live.Feed[records.Tail]) {
		browser.Follow(ctx, func(tail records.Tail) { feed.Publish(tail, nil) })
	})
}

func (v *screen) Update(now time.Time) {
	defer v.list.update(v.host())
	if !v.following {
		return
	}
	if v.tail.Update() && v.tail.Loaded() {
		tail := v.tail.Value
		v.window, v.err, v.loaded, v.arrivals.count = tail.Window, tail.Trouble, tail.Bounds.Ranges != nil, tail.Arrived
		v.list.show(tail.Rows, len(tail.Rows)-1)
	}
	v.arrivals.update(now)
}

// load replaces the window. read also says which row to put the cursor on, or -1 to leave it.
func (v *screen) load(read func(context.Context, records.Browser) (records.Window, int, error)) {
	ctx, browser := v.restart(), v.browser
	v.loading = func() { v.load(read) }
	var cursor int
	ui.Await(ctx, v.Shell, func(ctx context.Context) (w records.Window, err error) {
		w, cursor, err = read(ctx, browser)
		return w, err
	}, func(w records.Window, err error) {
		v.loading, v.err = nil, err
		if err == nil {
			v.window, v.loaded = w, true
			v.list.show(w.Rows, min(cursor, len(w.Rows)-1))
		} else if v.list.opened { // an open record leaves no room for notices
			v.Shell.Fail(err)
		}
	})
}

func (v *screen) seek(position when.Position) {
	v.load(func(ctx context.Context, b records.Browser) (records.Window, int, error) {
		w, at, err := b.Seek(ctx, position)
		if err == nil && at == len(w.Rows) && (position.Kind == when.Offset || position.Kind == when.Time) {
			v.Shell.Post(func() {
				v.Shell.Notify(ui.Warning("nothing at or after " + position.String() + "; these are the newest"))
			})
		}
		return w, at, err
	})
}

func (v *screen) showAround(row *records.Row) {
	v.load(func(ctx context.Context, b records.Browser) (records.Window, int, error) {
		return b.Around(ctx, row.Record)
	})
}

// reload reads the same place again, after a change in how to read it.
func (v *screen) reload() {
	switch row, selected := v.list.table.Selected(); {
	case v.following:
		v.follow()
	case selected:
		v.showAround(row)
	default:
		v.seek(when.Position{Kind: when.Latest})
	}
}

// loadMore reads another page before the cursor reaches the edge that it is moving towards.
func (v *screen) loadMore(older bool) {
	if v.loading != nil || !v.loaded {
		return
	}
	w := v.window
	row, _ := v.list.table.Selected()
	left, more := slices.Index(w.Rows, row), w.Older
	if !older {
		left, more = len(w.Rows)-1-left, w.Newer
	}
	// At the very edge, there may be new records, or a partition that is back.
	if left <= 0 && (!older || w.Unread != nil) || more && left <= min(60, len(w.Rows)/4) {
		v.load(func(ctx context.Context, b records.Browser) (records.Window, int, error) {
			extended, err := b.Extend(ctx, w, older)
			return extended, -1, err
		})
	}
}

// arrivalRate is records a second, over the last second or two.
type arrivalRate struct {
	count, before int64
	since         time.Time
	perSecond     float64
}

func (a *arrivalRate) update(now time.Time) {
	if elapsed := now.Sub(a.since); elapsed >= 2*time.Second {
		a.perSecond, a.before, a.since = float64(a.count-a.before)/elapsed.Seconds(), a.count, now
	}
}
