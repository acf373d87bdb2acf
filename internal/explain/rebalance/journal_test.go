package rebalance

import (
	"errors"
	"slices"
	"testing"
	"time"

	"kwhere/internal/demo/sim"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
)

func TestScanIsBoundedAndThenFollows(t *testing.T) {
	simulated, err := sim.Start(sim.Options{ConsumerOffsets: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = simulated.Close() })
	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	t.Cleanup(client.Close)
	record := func(n int) {
		past := slices.Repeat([]sim.Generation{{At: time.Now(), Owners: map[string][]int32{"a": {0}}}}, n)
		if err := simulated.RecordPast(t.Context(), "g", "t", past); err != nil {
			t.Fatal(err)
		}
	}
	record(1200)
	var r Recorder
	journal := NewJournal(client, &r, 290_000) // each takes about 270 bytes
	reach, err := journal.Read(t.Context(), kafka.Group{Name: "g"})
	events := r.History().Events
	if err != nil || reach.Cut == 0 || len(events) != maxKept || events[maxKept-1].Generation != 1200 {
		t.Fatalf("%d events, %+v, %v", len(events), reach, err)
	}
	if events[0].Missing == 0 || events[0].Unfinished {
		t.Errorf("of the generations beyond the limit it says %q", events[0].MissingSentence())
	}
	record(1)
	if _, err := journal.Read(t.Context(), kafka.Group{Name: "g"}); err != nil || r.History().Events[maxKept-1].Generation != 1 {
		t.Errorf("the group's new start was not read: %v", err)
	}
	if _, err := journal.Read(t.Context(), kafka.Group{Name: "g", Type: kafka.ShareGroup}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a share group gives %v", err)
	}
}

func TestReplayFromTheMiddleWaitsForMembersThatJoinedEarlier(t *testing.T) {
	current := func(id string, epoch int32, state offsetlog.MemberState, partitions ...int32) offsetlog.Record {
		return offsetlog.Record{Key: offsetlog.Key{MemberID: id}, Current: &offsetlog.Current{
			Epoch: epoch, State: state, Assigned: []offsetlog.Partitions{{Partitions: partitions}},
		}}
	}
	epoch := func(n int32) offsetlog.Record { return offsetlog.Record{Epoch: &offsetlog.Epoch{Epoch: n}} }
	target := func(n int32) offsetlog.Record { return offsetlog.Record{TargetEpoch: &offsetlog.TargetEpoch{Epoch: n}} }
	join := offsetlog.Record{Key: offsetlog.Key{MemberID: "b1"}, Member: &offsetlog.Member{ClientID: "b"}}
	leave := offsetlog.Record{Key: offsetlog.Key{MemberID: "b1", Kind: offsetlog.KindMember}, Tombstone: true}
	var writes []write
	for i, records := range [][]offsetlog.Record{
		{join, epoch(9), target(9), current("b1", 9, offsetlog.Stable)},
		{current("a1", 9, offsetlog.Stable, 0)},
		{leave, epoch(10)},
		{epoch(11), target(11), current("a1", 9, offsetlog.Unrevoked)},
		{current("a1", 11, offsetlog.Stable, 1)},
	} {
		writes = append(writes, write{at: second(float64(i)), records: records})
	}
	var r Recorder
	replay := newReplay(writes, nil, nil)
	replay.seenFrom = 1
	r.log(second(9), replay.play(writes))
	events := r.History().Events
	expectEvents(t, events, "9 log: 2 members, changes unknown", "11 log: b left, 1 partition assigned, 1 partition released, took 2.0 s")
	if events[0].Missing != 8 || events[1].Missing != 0 {
		t.Errorf("%d and %d are missing", events[0].Missing, events[1].Missing)
	}
}

func TestOnlyAnUnbrokenLogShowsAGenerationToBeUnfinished(t *testing.T) {
	stored := func(offset int64, generation int32) write {
		return write{second(float64(offset)), []offsetlog.Record{{Classic: &offsetlog.ClassicGroup{Generation: generation}}}, offset}
	}
	const missing, unfinished = " missing: compacted, not scanned or unfinished", " did not finish before the next began"
	for seenFrom, want := range map[int64][]string{
		0:  {"generation 1" + unfinished, "generations 3 to 4" + unfinished},
		11: {"generation 1 is" + missing, "generations 3 to 4" + unfinished},
		12: {"generation 1 is" + missing, "generations 3 to 4 are" + missing},
	} {
		var r Recorder
		replay := newReplay(nil, nil, nil)
		replay.seenFrom = seenFrom
		r.log(second(30), replay.play([]write{stored(10, 2), stored(20, 5)}))
		events := r.History().Events
		if got := []string{events[0].MissingSentence(), events[1].MissingSentence()}; !slices.Equal(got, want) {
			t.Errorf("with all read from offset %d: %q", seenFrom, got)
		}
	}
}
