package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
)

func (c consumed) onTopic(name string, args ...string) outcome {
	c.Helper()
	return c.command(append([]string{name, c.topic}, args...)...)
}

// writeWords writes records such as "k=v" to a partition. "k=" is a tombstone, and "v" has no key.
func (c consumed) writeWords(client *kgo.Client, partition int32, words string) {
	c.Helper()
	for word := range strings.FieldsSeq(words) {
		r := &kgo.Record{Partition: partition, Value: []byte(word)}
		if key, value, keyed := strings.Cut(word, "="); keyed {
			r.Key, r.Value = []byte(key), append([]byte(nil), value...)
		}
		c.check(client.ProduceSync(c.Context(), r).FirstErr())
	}
}

// expectRows checks the lines after the header of CSV.
func (o outcome) expectRows(t *testing.T, want ...string) {
	t.Helper()
	if got := strings.Split(strings.TrimSpace(o.stdout), "\n")[1:]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCount(t *testing.T) {
	c := newConsumed(t, "t", 3)
	c.writeWords(c.writer, 0, `a={"s":1,"n":0.1} a={"s":"1","n":0.2} b={"s":1,"n":"9007199254740993"}`)
	c.writeWords(c.writer, 1, `a={"s":1.0,"l":[1,2,2]} {"n":null}`)
	csv := func(flags ...string) outcome { return c.onTopic("count", append(flags, "-o", "csv")...) }

	csv("--sum", ".value.n").expect(t, exitDone).expectRows(t, ",5,97,9007199254740993.3,,,")
	csv("--by", ".value.s", "--sum", ".value.n").expect(t, exitDone).
		expectRows(t, "1,3,69,9007199254740993.1,,,", `"""1""",1,18,0.2,,,`, ",1,10,,,,")
	csv("--by", "partition").expect(t, exitDone).expectRows(t, "0,3,65,,t,,", "1,2,32,,t,,", "2,0,0,,t,,")
	csv("--by", "key", "--top", "1").expect(t, exitDone, "largest of 3 groups").expectRows(t, "a,3,56,,,,")
	csv("--by", ".value.l[]?", "-p", "1", "--key", "a").expect(t, exitDone).expectRows(t, "1,1,22,,,,", "2,1,22,,,,")
	csv("--grep", "nowhere").expect(t, exitDone).expectRows(t, ",0,0,,,,")
	csv("--by", ".value.typo").expect(t, exitDone, "no record that was tried has .value.typo")
	csv("--sum", ".value.l").expect(t, exitPartial, "the sums lack 1 record", "[1,2,2] is not a number")

	c.writeWords(c.writer, 2, `{"s": text`)
	csv("--by", ".value.s", "--top", "1").expect(t, exitPartial, "1 record did not decode", "failed on 1 record").
		expectRows(t, "1,3,69,,,,", ",1,5,,,,undecoded", ",1,4,,,,failed")
	for phrase, flags := range map[string][]string{
		"did you mean hour": {"--by", "hours"}, "say what to count by": {"--top", "3"}, "say what to sum": {"--order", "sum"},
		"--sum: jq": {"--sum", ".["}, "1 or more": {"--by", "key", "--top", "0"},
	} {
		csv(flags...).expect(t, exitUsage, phrase)
	}
	c.check(c.SetLeader("t", 2, sim.NoLeader))
	csv("--by", "partition", "--timeout", "1s").expect(t, exitPartial, "t-2 was not read").expectRows(t, "0,3,65,,t,,", "1,2,32,,t,,")
}

func TestCountDecodesAvroAndKeepsWhatDoesNotDecode(t *testing.T) {
	c := newConsumed(t, "t", 1)
	fake := srfake.New()
	t.Cleanup(fake.Close)
	fake.SeedSchema("t-value", 1, 7, sr.Schema{Schema: priceSchema})
	registry := "--registry=" + fake.URL()
	c.produce(`{"amount":0.10}`+"\n"+`{"amount":0.20}`, registry, "--value-format", "subject:t-value").expect(t, exitDone)
	c.onTopic("count", registry, "--sum", ".value.amount", "-o", "json").expect(t, exitDone).expectOutput(t, `"count":2`, `"sum":0.3,`)
	c.onTopic("count", "--by", ".value.amount", "-o", "json").expect(t, exitPartial).expectOutput(t, `"count":2`, `"problem":"undecoded"`)
}

func TestLatest(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.writeWords(c.writer, 0, "a=1 b=2 a=3 c=4 b= 5 d=6")
	aborted := c.client(kgo.TransactionalID("writer"))
	c.check(aborted.BeginTransaction())
	c.writeWords(aborted, 0, "a=7")
	c.check(txn.End(t.Context(), aborted, kgo.TryAbort))
	c.writeWords(c.writer, 1, "d=8")

	c.expectIDs("3 4 8", "--latest", "--sort", "time").
		expect(t, exitDone, "left out 1 record without a key", "1 key found in several partitions")
	c.expectIDs("", "--latest", "--where", ".value == 1")
	c.expectIDs("", "--latest", "--key", "b").expect(t, exitDone, "the key is deleted")
	c.expectIDs("2 3", "--latest", "-p", "0", "--to", "3")
	c.expectIDs("4 6", "--latest", "-p", "0", "--last", "2")
	c.consume("--latest", "--follow").expect(t, exitUsage)

	c.check(aborted.BeginTransaction())
	c.writeWords(aborted, 0, "x=9")
	c.writeWords(c.writer, 0, "a=10")
	got := c.consume("--latest", "--raw", "-p", "0").expect(t, exitPartial, "an open transaction", "left out 2 keys that may have a newer")
	if got.stdout != "4\n6\n" {
		t.Errorf("behind an open transaction: %q", got.stdout)
	}
}

func TestCompare(t *testing.T) {
	c := newConsumed(t, "a", 1)
	away := consumed{T: t, Cluster: simulate(t), topic: "b"}
	c.check(away.CreateTopic("b", 1, nil))
	away.writer = away.client()
	compare := func(flags ...string) outcome {
		return c.onTopic("compare", append(flags, "b", "--with", away.Brokers[0], "--wait", "0")...)
	}
	c.writeWords(c.writer, 0, "1 2 3 4 5")
	away.writeWords(away.writer, 0, "1 2 3")
	compare().expect(t, exitPartial, "lacks the last 2 records", "partition 0 from offset 3", "has stopped") // however recent
	compare("--complete", "-o", "csv").expect(t, exitFailed, "2 missing").expectRows(t, "missing,0,3,,2,")
	away.writeWords(away.writer, 0, "2 3 4 5")
	compare("-o", "csv").expect(t, exitFailed, "2 doubled").expectRows(t, "doubled,0,1,3,2,0")

	run(t, "", "-b", c.Brokers[0], "groups", "reset", "g", "--topic", "a", "--to", "3", "--yes").expect(t, exitDone)
	for _, format := range []string{"json", "csv", "table"} {
		offsets := compare("--group", "g", "-o", format).expect(t, exitDone)
		run(t, offsets.stdout, "-b", away.Brokers[0], "groups", "reset", "g", "--from-file", "-", "--dry-run", "-o", "json").
			expect(t, exitDone).expectOutput(t, `"topic":"b"`, `"new_offset":5`)
	}
	compare("--group", "nobody").expect(t, exitFailed, "nobody")
	c.onTopic("compare", "a").expect(t, exitUsage, "the same topic")
	c.onTopic("compare", "b", "--with", "nowhere").expect(t, exitUsage, "--with")
	c.onTopic("compare", "a", "--with", c.Brokers[0]).expect(t, exitUsage, "one and the same topic")
	c.onTopic("compare", "aa").expect(t, exitFailed, "aa")
}

func TestAnOldTailDoesNotPassAsCatchingUp(t *testing.T) {
	c := newConsumed(t, "a", 1)
	c.check(c.CreateTopic("b", 1, nil))
	c.count(3, 1)
	c.onTopic("compare", "b", "--wait", "0").expect(t, exitPartial, "b lacks the last 3 records of a", "has stopped, or they are lost")
}

func TestCountAndLatestOnDiskAgreeWithADump(t *testing.T) {
	type line struct {
		Offset   int64
		Key      *string
		KeyB64   *string `json:"key_b64"`
		Value    *string
		ValueB64 *string `json:"value_b64"`
	}
	const dir = recordedLogs + "/plain-0"
	all, newest := rowsOf[line](t, runLog(t, "dump", dir).expect(t, exitDone)), map[string]int64{}
	for _, r := range all {
		key, _ := json.Marshal([]*string{r.Key, r.KeyB64})
		delete(newest, string(key))
		if cmp.Or(r.Key, r.KeyB64) != nil && cmp.Or(r.Value, r.ValueB64) != nil {
			newest[string(key)] = r.Offset
		}
	}
	offsetsOf := func(o outcome) (offsets []int64) {
		for _, r := range rowsOf[line](t, o) {
			offsets = append(offsets, r.Offset)
		}
		return offsets
	}
	want := slices.Sorted(maps.Values(newest))
	if got := offsetsOf(runLog(t, "dump", dir, "--latest").expect(t, exitDone)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	runLog(t, "count", dir).expect(t, exitDone).expectOutput(t, fmt.Sprintf(`"count":%d,`, len(all)))
	runLog(t, "count", recordedLogs+"/txn-0").expect(t, exitPartial, "a transaction that has no outcome")

	segments, _ := filepath.Glob(dir + "/*.log")
	runLog(t, "dump", segments[0], "--latest").expect(t, exitUsage, "later segments")
	name := filepath.Base(segments[len(segments)-2])
	damaged := damagedLog(t, name, func(b []byte) []byte { b[70] ^= 1; return b })
	runLog(t, "count", damaged).expect(t, exitPartial, name)
	got := offsetsOf(runLog(t, "dump", damaged, "--latest").expect(t, exitPartial, "may have a newer record"))
	if len(got) == 0 || fmt.Sprintf("%020d.log", got[0]) < name || !slices.Equal(got, want[len(want)-len(got):]) {
		t.Errorf("with damage at the start of %s: %v", name, got)
	}
}

func TestCountSumsNoStringThatJQJoinedOrRepeated(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.writeWords(c.writer, 0, `{"price":3,"qty":"2","tax":"1"}`)
	for _, sum := range []string{".value.price * .value.qty", ".value.qty + .value.tax", "[.value.qty, .value.tax] | add"} {
		c.onTopic("count", "--sum", sum, "-o", "csv").expect(t, exitPartial, "tonumber").expectRows(t, ",1,31,,,,")
	}
	c.onTopic("count", "--sum", ".value.price * (.value.qty | tonumber)", "-o", "csv").expect(t, exitDone).expectRows(t, ",1,31,6,,,")
}

func TestCountEscapesControlCharactersInCSV(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.writeWords(c.writer, 0, "{\"s\":\"\u009b2J\"}")
	for _, by := range []string{".value.s", ".value"} {
		got := c.onTopic("count", "--by", by, "-o", "csv").expect(t, exitDone).stdout
		if strings.Contains(got, "\u009b") || !strings.Contains(got, `""\u009b2J`) {
			t.Errorf("by %s gives %q", by, got)
		}
	}
}
