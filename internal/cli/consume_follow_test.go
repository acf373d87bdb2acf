package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func TestConsumeFollowsUntilInterrupted(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.count(4, 2)
	ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
	defer interrupt()
	var printed bytes.Buffer
	out := writerFunc(func(b []byte) (int, error) {
		if printed.Len() == 0 {
			c.write(kgo.StringRecord("live"))
		} else {
			interrupt()
		}
		return printed.Write(b)
	})
	code := Run(ctx, c.args("--last", "1", "--follow", "--raw"),
		Streams{Out: out, Err: io.Discard})
	if code != exitDone || printed.String() != "{\"id\":3}\nlive\n" {
		t.Errorf("exit %d after %q", code, &printed)
	}

	var stderr bytes.Buffer
	closed := writerFunc(func([]byte) (int, error) { return 0, syscall.EPIPE })
	if code := Run(t.Context(), c.args("--follow"), Streams{Out: closed, Err: &stderr}); code != exitDone || stderr.Len() > 0 {
		t.Errorf("a closed pipe: exit %d, %s", code, &stderr)
	}
}

func TestConsumeFollowsAPartitionAddedWhileItPrintsTheLast(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.count(1, 1)
	ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
	defer interrupt()
	var printed bytes.Buffer
	out := writerFunc(func(b []byte) (int, error) {
		if printed.Len() == 0 {
			_, err := kadm.NewClient(c.writer).UpdatePartitions(ctx, 2, "t")
			c.check(err)
			c.check(c.client().ProduceSync(ctx, &kgo.Record{Partition: 1, Value: []byte("new")}).FirstErr())
		}
		return printed.Write(b)
	})
	code := Run(ctx, c.args("--last", "1", "--follow", "--max", "2", "--raw"), Streams{Out: out, Err: io.Discard})
	if code != exitDone || printed.String() != "{\"id\":0}\nnew\n" {
		t.Errorf("exit %d after %q", code, &printed)
	}
}

func TestConsumeFollowsAPartitionThatHadNoLeaderAtLaunch(t *testing.T) {
	for name, want := range map[string]struct {
		flags []string
		lines []string
		exit  int
	}{
		"from the start": {nil, []string{"live", `{"id":0}`, `{"id":1}`}, exitDone},
		"from the end":   {[]string{"--from", "latest"}, []string{"live"}, exitDone},
		"after the last": {[]string{"--last", "5"}, []string{"live", `{"id":0}`}, exitPartial},
	} {
		t.Run(name, func(t *testing.T) {
			c := newConsumed(t, "t", 2)
			c.count(2, 2)
			topic, err := kadm.NewClient(c.writer).ListTopics(t.Context(), "t")
			c.check(cmp.Or(err, c.SetLeader("t", 1, sim.NoLeader)))
			ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
			defer interrupt()
			var printed bytes.Buffer
			notes := writerFunc(func(b []byte) (int, error) {
				if bytes.Contains(b, []byte("t-1 has no leader")) {
					c.check(c.SetLeader("t", 1, topic["t"].Partitions[1].Leader))
					c.write(&kgo.Record{Partition: 1, Value: []byte("live")})
				}
				return len(b), nil
			})
			out := writerFunc(func(b []byte) (int, error) {
				printed.Write(b)
				if strings.Count(printed.String(), "\n") >= len(want.lines) {
					interrupt()
				}
				return len(b), nil
			})
			code := Run(ctx, c.args(append(want.flags, "--follow", "--raw")...), Streams{Out: out, Err: notes})
			if got := slices.Sorted(strings.FieldsSeq(printed.String())); code != want.exit || !slices.Equal(got, want.lines) {
				t.Errorf("exit %d after %q", code, got)
			}
		})
	}
}

func TestConsumeFollowsFromATimeToCome(t *testing.T) {
	c := newConsumed(t, "t", 1)
	then := time.Now().Add(30 * time.Minute)
	var once sync.Once
	c.Kafka.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		once.Do(func() { // the end has been looked up by now
			c.writer.Produce(t.Context(), kgo.StringRecord("early"), nil)
			c.writer.Produce(t.Context(), &kgo.Record{Value: []byte("due"), Timestamp: then}, nil)
		})
		return nil, nil, false
	})
	c.expectIDs("due", "--from", fmt.Sprint("@", then.UnixMilli()), "--follow", "--max", "1")
}

func TestConsumeWaitsWhileNoPartitionHasALeader(t *testing.T) {
	for name, want := range map[string]struct {
		flags  []string
		stdout string
	}{
		"from the start": {[]string{"--max", "3"}, "{\"id\":0}\n{\"id\":1}\nlive\n"},
		"from the end":   {[]string{"--from", "latest", "--max", "1"}, "live\n"},
		"after the last": {[]string{"--last", "2", "--max", "2"}, "{\"id\":1}\nlive\n"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newConsumed(t, "t", 1)
			c.count(2, 1)
			topic, err := kadm.NewClient(c.writer).ListTopics(t.Context(), "t")
			c.check(cmp.Or(err, c.SetLeader("t", 0, sim.NoLeader)))
			c.consume().expect(t, exitPartial, "t-0 has no leader")

			ctx, interrupt := context.WithTimeout(t.Context(), time.Minute)
			defer interrupt()
			notes := writerFunc(func(b []byte) (int, error) {
				if bytes.Contains(b, []byte("waiting: ")) {
					c.check(c.SetLeader("t", 0, topic["t"].Partitions[0].Leader))
					c.write(kgo.StringRecord("live"))
				}
				return len(b), nil
			})
			var printed bytes.Buffer
			code := Run(ctx, c.args(append(want.flags, "--follow", "--raw")...),
				Streams{Out: &printed, Err: notes})
			if code != exitDone || printed.String() != want.stdout {
				t.Errorf("exit %d after %q", code, &printed)
			}
		})
	}
}

func TestAnInterruptedFollowerSaysThatItsOutputWasCut(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.write(kgo.StringRecord(strings.Repeat("x", 600_000))) // more than a printer holds back
	for _, format := range []string{"-ojson", "--raw"} {
		ctx, interrupt := context.WithCancel(t.Context())
		full := writerFunc(func([]byte) (int, error) {
			interrupt()
			return 0, errPipeFull
		})
		var stderr bytes.Buffer
		code := Run(ctx, c.args("--follow", format), Streams{Out: full, Err: &stderr})
		if code != exitFailed || !strings.Contains(stderr.String(), "cut short") {
			t.Errorf("%s: exit %d, %s", format, code, &stderr)
		}
	}
}
