package rebalance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kwhere/kafka"
)

func second(n float64) time.Time {
	return time.Unix(1_700_000_000, 0).Add(time.Duration(n * float64(time.Second)))
}

// owning reads "a1:01 b1:2": the member a1, of client a, owns partitions 0 and 1.
func owning(spec string) (members []kafka.Member) {
	for field := range strings.FieldsSeq(spec) {
		id, partitions, _ := strings.Cut(field, ":")
		m := kafka.Member{ID: id, ClientID: id[:1]}
		for _, digit := range partitions {
			m.Assigned = append(m.Assigned, kafka.TopicPartition{Topic: "t", Partition: digit - '0'})
		}
		members = append(members, m)
	}
	return byID(members)
}

func (r *Recorder) poll(at float64, spec string) {
	group := kafka.Group{State: "Stable", Epoch: -1, Members: owning(spec)}
	if spec == "rebalancing" {
		group.State, group.Members = "PreparingRebalance", nil
	}
	r.Observe(second(at), group)
}

func stored(at float64, number int32, spec string) generation {
	return generation{at: second(at), first: number, number: number, members: owning(spec), isFirst: number == 1}
}

func expectEvents(t *testing.T, events []Event, want ...string) {
	t.Helper()
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprintf("%d %s: %s", e.Generation, e.Source(), strings.Join(e.Summary(), ", ")))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDurationOnlyWhereSeen(t *testing.T) {
	var r Recorder
	r.poll(0, "rebalancing")
	r.poll(1, "a1:01")
	r.poll(2, "rebalancing")
	r.poll(4, "a1:0 b1:1")
	r.poll(5, "a1:01")
	r.poll(6, "rebalancing")
	r.poll(60, "a1:0 c1:1")
	r.poll(61, "a1:0 c1:1")
	expectEvents(t, r.History().Events,
		"-1 poll: 1 member, changes unknown",
		"-1 poll: b joined, 1 partition moved, took 2.0 s",
		"-1 poll: b left, 1 partition moved",
		"-1 poll: c joined, 1 partition moved, some time in a gap of 54 s")
}

func TestBothSourcesMakeOneEventWhateverTheBrokersClock(t *testing.T) {
	for _, skew := range []float64{0, -300, -4, 4} {
		var r Recorder
		r.poll(0, "a1:01")
		r.log(second(0), []generation{stored(skew-100, 1, "a1:01")})
		r.poll(1, "rebalancing")
		r.poll(2, "a1:0 b1:1")
		r.poll(3, "a1:01")
		r.poll(4, "a1:01")
		r.log(second(5), []generation{
			stored(skew+1.9, 2, "a1:0 b1:1"), stored(skew+2.9, 3, "a1:01"), stored(skew+4.1, 4, "a1:0 c1:1"), stored(skew+4.2, 5, "a1:01"),
		})
		events := r.History().Events
		expectEvents(t, events,
			"1 log: a joined, 2 partitions assigned",
			"2 both: b joined, 1 partition moved, took 1.0 s",
			"3 both: b left, 1 partition moved",
			"4 log: c joined, 1 partition moved",
			"5 log: c left, 1 partition moved")
		if !slices.IsSortedFunc(events, func(a, b Event) int { return a.At.Compare(b.At) }) {
			t.Errorf("skew %v: the times are out of order", skew)
		}
	}
}

func TestGapsAndMissingGenerationsAreUnknown(t *testing.T) {
	var r Recorder
	r.log(second(40), []generation{stored(10, 3, "a1:0"), stored(20, 4, "b1:0"), stored(30, 7, "c1:0")})
	r.poll(40, "c1:0")
	r.poll(70, "c1:0")
	h, lane := r.History(), ""
	for at := 5.0; at < 80; at += 10 {
		if moment := h.During(Span{second(at), second(at + 1)}); moment.Known {
			lane += moment.Members[0].ClientID
		} else {
			lane += "?"
		}
	}
	if lane != "?a?c????" {
		t.Errorf("the lane is %s", lane)
	}
	if e := h.Events; e[0].Compared || e[0].Missing != 2 || e[1].Missing != 0 ||
		!strings.HasPrefix(e[2].MissingSentence(), "generations 5 to 6 are missing") {
		t.Errorf("got %+v", e)
	}
}

func TestNothingIsClaimedOfMissingGenerations(t *testing.T) {
	var r Recorder
	r.log(second(40), []generation{stored(10, 1, "a1:0"), stored(20, 2, "a1:0"), stored(30, 5, "a1:0")})
	expectEvents(t, r.History().Events[1:], "2 log: same members, nothing moved", "5 log: as before the missing generations")
}

func TestLettersLastAndNeverClash(t *testing.T) {
	var r Recorder
	r.poll(0, "a1:0 b1:1")
	r.poll(1, "a1:01")
	r.poll(2, "a1:0 b2:1 b3:")
	r.log(second(3), []generation{stored(-9, 5, "a0:0 a1:1")})
	for id, want := range map[string]int{"a1": 0, "b1": 1, "b2": 1, "b3": 2, "a0": 3} {
		if got, _ := r.History().Letter(id); got != want {
			t.Errorf("%s has letter %d, want %d", id, got, want)
		}
	}
}

func TestChurn(t *testing.T) {
	flapping := "a1|a1 b1|a1|a1 b2|a1|a1 b3|a1"
	for name, test := range map[string]struct {
		states string
		later  float64
		want   string
	}{
		"one member flaps":               {states: flapping, want: "b has joined and left 3 times"},
		"it has stopped":                 {states: flapping, later: 700},
		"under a new name each time":     {states: "a1|b1|c1|d1|e1|f1|g1|h1", want: "6 members have joined and left one after another"},
		"for no visible reason":          {states: "a1|a1|a1|a1|a1|a1|a1", want: "6 times"},
		"scaling up and down":            {states: "a1|a1 a2|a1 a2 a3|a1 a2 a3 a4|a1 a2 a3|a1 a2|a1"},
		"two rolling restarts, one name": {states: "a1 a2 a3|a2 a3 a4|a3 a4 a5|a4 a5 a6|a5 a6 a7|a6 a7 a8|a7 a8 a9"},
	} {
		var r Recorder
		for i, state := range strings.Split(test.states, "|") {
			r.poll(float64(2*i), "rebalancing")
			r.poll(float64(2*i+1), state)
		}
		if got := r.History().Churn(second(20 + test.later)); (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnnouncerTellsEachRebalanceOnce(t *testing.T) {
	var r Recorder
	var a Announcer
	due := func(at float64) []Event { return a.Due(r.History(), second(at), 3*time.Second) }
	r.poll(0, "a1:0")
	r.poll(1, "b1:0")
	expectEvents(t, due(1))
	r.log(second(2), []generation{stored(1, 2, "b1:0")})
	expectEvents(t, due(2), "2 both: b joined, a left, 1 partition moved")
	r.poll(3, "c1:0")
	expectEvents(t, due(3))
	expectEvents(t, due(6), "-1 poll: c joined, b left, 1 partition moved")
	r.log(second(7), []generation{stored(3, 3, "c1:0")})
	expectEvents(t, due(20))
}
