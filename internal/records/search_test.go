package records

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/config/userstate"
	"kwhere/internal/serde"
	"kwhere/kafka"
)

// threeTopics spreads records over the topics t, u and u.v, of two partitions each.
func threeTopics(t *testing.T) (topic, func(i int, r *kgo.Record)) {
	tp := newTopic(t, 2)
	must(t, errors.Join(tp.sim.CreateTopic("u", 2, nil), tp.sim.CreateTopic("u.v", 2, nil)))
	return tp, func(i int, r *kgo.Record) { r.Topic, r.Partition = []string{"t", "u", "u.v"}[i%3], int32(i/5%2) }
}

func (tp topic) search(q Query) *Search {
	return &Search{Query: q, Scope: OnBrokers(tp.Source.(brokers).client), Decoder: new(serde.Decoder)}
}

func finish(t *testing.T, s *Search) (last Hits) {
	s.Run(t.Context(), false, func(hits Hits) { last = hits })
	return last
}

// cancelAt ends a context at the nth look at it, and so anywhere within a run.
type cancelAt struct {
	context.Context
	looks chan struct{}
	stop  context.CancelFunc
}

func (c cancelAt) Err() error {
	select {
	case c.looks <- struct{}{}:
	default:
		c.stop()
	}
	return c.Context.Err()
}

func TestSearchSkipsAndRepeatsNothingHoweverOftenItIsCutShort(t *testing.T) {
	tp, spread := threeTopics(t)
	for from := 0; from < 1800; from += 300 { // several batches in each partition
		tp.write(t, from, from+300, spread)
	}
	random := rand.New(rand.NewPCG(1, 2))
	search := tp.search(Query{Where: ".value | tonumber % 2 == 0", To: fmt.Sprint("@", epoch+1700)})
	var last Hits
	runs := 0
	for ; !last.Done || last.Stopped; runs++ {
		ctx, stop := context.WithCancel(t.Context())
		search.Run(cancelAt{ctx, make(chan struct{}, random.IntN(300+40*runs)), stop}, false, func(hits Hits) { last = hits })
		stop()
		must(t, last.Unread)
	}
	if runs < 3 || !last.Complete() || last.Found != 850 || last.InTopics != 3 || last.Progress.Offsets != 1800 {
		t.Fatalf("after %d runs, %d hits in %d topics and %d offsets", runs, last.Found, last.InTopics, last.Progress.Offsets)
	}
	for i, row := range last.Rows {
		if string(row.Value) != fmt.Sprint(2*i) {
			t.Fatalf("hit %d is %s", i, row.Value)
		}
	}
}

func TestSearchGoesOnAsATailWithNoGapOrDouble(t *testing.T) {
	tp, spread := threeTopics(t)
	tp.write(t, 0, 100, spread)
	search := tp.search(Query{Where: "true"})
	written := 100
	finish(t, search)
	for range 3 {
		tp.write(t, written, written+50, spread) // while nobody follows
		ctx, stop := context.WithCancel(t.Context())
		var last Hits
		live := false
		search.Run(ctx, true, func(hits Hits) {
			last = hits
			if hits.Following && !live {
				live = true
				tp.write(t, written+50, written+100, spread)
			}
			if hits.Found >= int64(written+100) {
				stop()
			}
		})
		stop()
		written += 100
		expectCounting(t, last.Rows, 0, written)
		if last.Arrived != int64(written-100) || !last.Complete() {
			t.Fatalf("%d arrived, with %v", last.Arrived, last.Unread)
		}
	}
}

func TestSearchNamesATopicThatItMayNotReadOnce(t *testing.T) {
	tp, spread := threeTopics(t)
	tp.write(t, 0, 30, spread)
	tp.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "u", Err: kerr.TopicAuthorizationFailed, Count: -1})
	hits := finish(t, tp.search(Query{Where: "true", Topics: "t, u*"}))
	said := fmt.Sprint(DenialsByTopic(hits.Unread))
	if hits.Complete() || hits.Found != 20 || !strings.HasPrefix(said, "topic u was not read: denied") || strings.Contains(said, ";") {
		t.Errorf("%d hits, and %s", hits.Found, said)
	}
	for words, want := range map[string]string{"t uv": "did you mean u", "t x*": `no topic matches "x*"`} {
		hits := finish(t, tp.search(Query{Text: "1", Topics: words}))
		if hits.Complete() || !errors.Is(hits.Unread, kafka.ErrNotFound) || !strings.Contains(hits.Unread.Error(), want) {
			t.Errorf("%s: %v", words, hits.Unread)
		}
	}
}

func TestSearchSavesMoreHitsThanItKeeps(t *testing.T) {
	tp, spread := threeTopics(t)
	tp.write(t, 0, 2500, spread)
	search := tp.search(Query{Text: "[^7]$", Match: Regexp})
	hits := finish(t, search)
	tp.write(t, 2500, 2600, spread) // no hits of this search
	path := filepath.Join(t.TempDir(), "hits.jsonl")
	n, err := search.Save(t.Context(), path, false)
	must(t, err)
	saved, err := os.ReadFile(path)
	must(t, err)
	lines := slices.Collect(strings.Lines(string(saved)))
	if n != 2250 || hits.Found != n || len(lines) != 2250 ||
		!strings.Contains(lines[0], `"value":"0"`) || lines[2249] != string(hits.Rows[windowRows-1].JSON())+"\n" {
		t.Errorf("saved %d of %d in %d lines, from %s", n, hits.Found, len(lines), lines[0])
	}
	if _, err := search.Save(t.Context(), path, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("over a file: %v", err)
	}
}

func TestMatchesShowWhatMatched(t *testing.T) {
	tp := newTopic(t, 1)
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	tp.write(t, 0, 1, func(_ int, r *kgo.Record) {
		r.Key = []byte("order-7")
		r.Value = []byte(`{"pad":"` + strings.Repeat("x", 100_000) +
			`", "big": 88120, "id": 8812, "city": "Z\u00fcrich", "s": {"zip": "a+b"}}`)
		r.Headers = []kgo.RecordHeader{{Key: "event", Value: []byte("paid\x1b")},
			{Key: "traceparent", Value: []byte("00-" + trace + "-1-01")}}
	})
	for query, want := range map[Query]string{
		Everywhere("8812"): `…"id":[8812],"city"`,
		Everywhere("881"):  "no hit",
		Everywhere("00-" + trace + "-00f067aa0ba902b7-01"): "header traceparent=00-[" + trace + "]-1-01",
		{Text: "a+b"}:                  `…"zip":"[a+b]"}}`,
		{Text: "Zürich"}:               `…"city":"[Zürich]",`,
		{Text: "PAID", Match: AnyCase}: `header event=[paid]\x1b`,
		{Text: "order-7"}:              "in the key",
		{Where: `.value.id > 1 and .value.s.zip != "x"`}: `.id=[8812] .s.zip=["a+b"]`,
	} {
		got := "no hit"
		for _, match := range finish(t, tp.search(query)).Matches {
			got = map[bool]string{true: "in the key"}[match.InKey]
			for _, part := range match.Parts {
				got += fmt.Sprintf(map[bool]string{true: "[%s]", false: "%s"}[part.Matched], part.Text)
			}
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%+v shows %.80s, want %s", query, got, want)
		}
	}
}

func TestSearchDecodesEachTopicInItsOwnFormat(t *testing.T) {
	tp, spread := threeTopics(t)
	// Each is {"id":8812}: as JSON, as an Avro long, and as field 1 of a Protobuf message.
	values := []string{`{"id":8812}`, "\xd8\x89\x01", "\x08\xec\x44"}
	tp.write(t, 0, 3, func(i int, r *kgo.Record) {
		spread(i, r)
		r.Value = []byte(values[i])
	})
	decoders := map[string]*serde.Decoder{}
	for topic, schema := range map[string][3]string{
		"u":   {"avro:", "o.avsc", `{"type":"record","name":"O","fields":[{"name":"id","type":"long"}]}`},
		"u.v": {"protobuf:", "o.proto", `syntax = "proto3"; message O { int32 id = 1; }`},
	} {
		path := filepath.Join(t.TempDir(), schema[1])
		must(t, os.WriteFile(path, []byte(schema[2]), 0o600))
		format, err := serde.ParseFormat(schema[0] + path)
		must(t, err)
		decoders[topic], err = serde.NewDecoder(t.Context(), serde.Format{}, format, nil)
		must(t, err)
	}
	for _, query := range []Query{Everywhere("8812"), {Where: ".value.id == 8812"}} {
		search := tp.search(query)
		search.Decoders = decoders
		hits := finish(t, search)
		if !hits.Complete() || hits.InTopics != 3 || hits.Hints != nil {
			t.Errorf("%+v: hits in %d topics; %v %v %v", query, hits.InTopics, hits.Unread, hits.Doubts.Notes(), hits.Hints)
		}
		for row, match := range hits.Matches {
			if !slices.Contains(match.Parts, MatchPart{"8812", true}) {
				t.Errorf("%+v: %s shows %v", query, row.Place(), match.Parts)
			}
		}
	}
}

func TestSearchHistoryOfVersion1KeepsOpening(t *testing.T) {
	t.Setenv("KWHERE_HISTORY", "")
	file := SearchHistory(userstate.Folder(t.TempDir()))
	stored, err := os.ReadFile("testdata/searches-v1.json")
	must(t, errors.Join(err, os.MkdirAll(filepath.Dir(file.Path()), 0o700), os.WriteFile(file.Path(), stored, 0o600)))
	past, err := file.Read()
	want := Searches{{Query{"8812", WholeWord, "order-8812", ".value.total > 5", "orders pay*", "-1h", "-5m"}, 1798183561515}}
	if err != nil || !slices.Equal(past, want) {
		t.Errorf("read %+v, %v", past, err)
	}
	newer := strings.Replace(string(stored), `"version": 1`, `"version": 2`, 1)
	must(t, os.WriteFile(file.Path(), []byte(newer), 0o600))
	if _, err := file.Read(); err == nil || !strings.Contains(err.Error(), "upgrade kwhere") {
		t.Errorf("a newer version: %v", err)
	}
}

func TestSearchIsCompleteOnceItHasFollowedPastAnOpenTransaction(t *testing.T) {
	tp := newTopic(t, 1)
	producer := tp.through(t, kgo.TransactionalID("p")).writer
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(t.Context(), kgo.StringRecord("open")).FirstErr())
	search := tp.search(Query{Text: "open"})
	if hits := finish(t, search); hits.Complete() || hits.Found != 0 {
		t.Fatalf("%d hits, with %v", hits.Found, hits.Unread)
	}
	must(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var last Hits
	search.Run(ctx, true, func(hits Hits) {
		if ctx.Err() == nil {
			last = hits
		}
		if hits.Complete() && hits.Found > 0 {
			stop()
		}
	})
	if !last.Complete() || !last.Following || last.Found != 1 || last.Progress.Offsets != 1 {
		t.Errorf("%d hits in %d offsets, with %v", last.Found, last.Progress.Offsets, last.Unread)
	}
}
