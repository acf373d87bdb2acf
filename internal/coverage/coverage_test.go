package coverage

import (
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"kwhere/kafka"
)

var t0 = kafka.TopicPartition{Topic: "t"}

func TestWhatIsUnexplainedIsUnread(t *testing.T) {
	var c Coverage
	c.Want(kafka.Range{TopicPartition: t0, From: 0, To: 10})
	c.Pass(kafka.Range{TopicPartition: t0, From: 0, To: 7})
	expired := &kafka.ReadError{Range: kafka.Range{TopicPartition: t0, From: 0, To: 2}, Err: kafka.ErrExpired}
	if news := append(c.Fail(expired), c.Fail(kafka.Partial(expired))...); len(news) != 1 {
		t.Errorf("told as news: %v", news)
	}
	v := c.Verdict()
	want := "offsets 0 to 1 of t-0 were not read: retention or a purge deleted them first; " +
		"offsets 7 to 9 of t-0 were not read: reading stopped before them"
	if v.Whole() || v.Offsets() != 5 || fmt.Sprint(v.Err()) != want {
		t.Errorf("%d offsets read, and %v", v.Offsets(), v.Err())
	}
}

func TestAFailureWithoutOffsetsSpoilsTheAnswer(t *testing.T) {
	var c Coverage
	if v := c.Verdict(); !v.Whole() || v.Err() != nil {
		t.Errorf("with nothing to read: %v", v.Err())
	}
	c.Fail(errors.New("a record did not decode"))
	if c.Verdict().Whole() {
		t.Error("called whole")
	}
}

func TestVerdictAgreesWithCountingEachOffset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 30
		var c Coverage
		var marks [3][size]bool // wanted, passed, failed
		for range rapid.IntRange(0, 12).Draw(t, "steps") {
			kind, offset := rapid.IntRange(0, 2).Draw(t, "kind"), rapid.Int64Range(0, size)
			r := kafka.Range{TopicPartition: t0, From: offset.Draw(t, "from"), To: offset.Draw(t, "to")}
			for i := r.From; i < r.To; i++ {
				marks[kind][i] = true
			}
			[]func(){
				func() { c.Want(r) },
				func() { c.Pass(r) },
				func() { c.Fail(&kafka.ReadError{Range: r, Err: kafka.ErrRemote}) },
			}[kind]()
		}
		v := c.Verdict()
		for i := range int64(size) {
			named := false
			for _, err := range v.Unread {
				unread, _ := errors.AsType[*kafka.ReadError](err)
				named = named || unread.From <= i && i < unread.To
			}
			read := marks[0][i] && marks[1][i] && !marks[2][i]
			if v.Covers(t0, i) != read || named != (marks[2][i] || marks[0][i] && !read) {
				t.Fatalf("offset %d: %+v", i, v)
			}
		}
	})
}
