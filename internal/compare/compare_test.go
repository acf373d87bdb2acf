package compare

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = flag.Uint64("seeds", 200, "how many cases each seeded test draws")

// message is a record of a test. A nil one in a log is an offset without a record.
type message struct {
	key, value string // "" is null
	timestamp  int64
}

// logs is a topic: each partition's messages from offset 0, of which those below its start are deleted.
type logs struct {
	partitions [][]*message
	starts     []int
	compacts   bool
}

func (l logs) start(p int) int {
	if l.starts == nil {
		return 0
	}
	return l.starts[p]
}

func one(messages []*message) logs { return logs{partitions: [][]*message{messages}} }

// parse reads words such as "a", "k=v", "k=" for a tombstone, and "_" for a gap.
func parse(text string) (messages []*message) {
	for word := range strings.FieldsSeq(text) {
		key, value, keyed := strings.Cut(word, "=")
		switch {
		case word == "_":
			messages = append(messages, nil)
		case keyed:
			messages = append(messages, &message{key: key, value: value})
		default:
			messages = append(messages, &message{value: word})
		}
	}
	return messages
}

func compareLogs(t *testing.T, a, b logs, options Options, memory int) ([]Run, Result) {
	t.Helper()
	var topics [2]topic
	for s, l := range []logs{a, b} {
		topics[s].compacts = l.compacts
		for p, messages := range l.partitions {
			topics[s].partitions = append(topics[s].partitions, partition{start: int64(l.start(p)), end: int64(len(messages))})
		}
	}
	c := newComparison(options, topics[sideA], topics[sideB], memory)
	defer c.close()
	for s, l := range []logs{a, b} {
		for p, messages := range l.partitions {
			for offset, m := range messages {
				if m == nil || offset < l.start(p) {
					continue
				}
				e := entry{place: place{partition: int32(p), offset: int64(offset)}, side: side(s), timestamp: m.timestamp}
				e.traits = keyless.when(m.key == "") | tombstone.when(m.value == "")
				key, content := sha256.Sum256([]byte(m.key)), sha256.Sum256([]byte(m.key+"="+m.value))
				e.key, e.content = [12]byte(key[:]), [16]byte(content[:])
				if err := c.add(&e); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	var runs []Run
	if err := c.finish(t.Context(), func(r Run) error { runs = append(runs, r); return nil }); err != nil {
		t.Fatal(err)
	}
	if c.translation != nil {
		c.result.Offsets, c.result.Refusal = c.translation.offsets()
	}
	return runs, c.result
}

func describe(runs []Run, result Result) string {
	var parts []string
	offset := func(p *Position) string {
		if p == nil {
			return "-"
		}
		return fmt.Sprint(p.Offset)
	}
	for _, r := range runs {
		parts = append(parts, fmt.Sprintf("%s %s %s x%d", r.Kind, offset(r.A), offset(r.B), r.Count))
	}
	for _, tail := range result.Tails {
		parts = append(parts, fmt.Sprintf("tail %d x%d", tail.Offset, tail.Count))
	}
	if result.Unsettled > 0 {
		parts = append(parts, fmt.Sprint("unsettled x", result.Unsettled))
	}
	return strings.Join(parts, ", ")
}

func TestRuns(t *testing.T) {
	for _, c := range []struct {
		a, b           string
		startA, startB int
		compacts       bool
		want           string
	}{
		{a: "a b _ c", b: "_ a b c"},
		{a: "a b _ c d", b: "a d", want: "missing 1 - x2"},
		{a: "a b c d", b: "a b c b c d", want: "doubled 1 3 x2"},
		{a: "a b c", b: "a x y b c", want: "extra - 1 x2"},
		{a: "a b c d e", b: "a c d b e", want: "reordered 1 3 x1"},
		{a: "a b c d", b: "a b", want: "tail 2 x2"},
		{a: "a b c", b: "a b x", want: "extra - 2 x1, missing 2 - x1"},
		{a: "a b c", b: "c", want: "missing 0 - x2"},
		{a: "a b c", b: "a b c", startB: 2},
		{a: "a b c", b: "a b c", startA: 3},
		{a: "a b c d", b: "a d", startB: 1, want: "missing 1 - x2"},
		{a: "a b c", b: "a x c", startA: 1, startB: 1, want: "extra - 1 x1, missing 1 - x1"},
		{a: "a b c d", b: "a b", startB: 2, want: "tail 2 x2"},
		{a: "x y x y x z", b: "x y y x z", want: "missing 2 - x1"},
		{a: "x y x y x y z", b: "x y x y x y z", startB: 2},
		{a: "k=1 j=1 k=2 j= m=1", b: "_ _ k=2 _ m=1", compacts: true},
		{a: "k=1 j=1 k=2", b: "_ j=1 k=2", want: "missing 0 - x1"},
		{a: "k=1 j=1 k=2", b: "j=1 k=2", compacts: true, want: "missing 0 - x1"},
		{a: "k=1 k=2 j=1", b: "k=1 _ j=1", compacts: true, want: "missing 1 - x1"},
		{a: "_ k= j=1", b: "k=1 _ j=1", compacts: true, want: "missing 1 - x1"},
		{a: "k=on k=off k=on", b: "_ _ k=on", compacts: true},
	} {
		a, b := one(parse(c.a)), one(parse(c.b))
		a.starts, b.starts, a.compacts, b.compacts = []int{c.startA}, []int{c.startB}, c.compacts, c.compacts
		if got := describe(compareLogs(t, a, b, Options{}, 0)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTranslation(t *testing.T) {
	for _, c := range []struct {
		a, b   string
		commit int64
		want   string
	}{
		{"a _ b _ c", "a b c", 1, "1"},
		{"a b c", "a _ b _ c _", 3, "6"},
		{"a b c", "b c", 1, "0"},
		{"a b c d", "a b c b c d", 2, "4"},
		{"a b c", "a b", 2, "2"},
		{"a b c", "a b", 3, "not copied yet"},
		{"a b c", "a c", 1, "the copy lacks it"},
		{"a b c d", "a c b d", 2, "would skip or repeat"},
		{"x x x x y", "x x x x x y", 2, "identical records"},
		{"a b", "a b", 7, "past the end"},
	} {
		_, result := compareLogs(t, one(parse(c.a)), one(parse(c.b)), Options{commits: map[int32]int64{0: c.commit}}, 0)
		if result.Refusal == nil && fmt.Sprint(result.Offsets[0].Offset) != c.want ||
			result.Refusal != nil && (len(c.want) < 3 || !strings.Contains(result.Refusal.Error(), c.want)) {
			t.Errorf("%+v: got %v, %v", c, result.Offsets, result.Refusal)
		}
	}
}

// draw makes messages with few or many different values, and rising timestamps that repeat.
func draw(r *rand.Rand, n int) (messages []*message, distinct bool) {
	values := []int{2, 5, 1 << 60}[r.IntN(3)]
	for i := range n {
		messages = append(messages, &message{fmt.Sprint("k", r.IntN(min(values, 7))), fmt.Sprint(r.IntN(values)), int64(i / 3)})
	}
	return messages, values > 5
}

// restamped is a copy whose producer has set timestamps of its own.
func restamped(messages []*message) (copied []*message) {
	for i, m := range messages {
		if m != nil {
			m = &message{m.key, m.value, int64(1e9 + i)}
		}
		copied = append(copied, m)
	}
	return copied
}

func damage(r *rand.Rand, messages []*message) []*message {
	messages = slices.Clone(messages)
	for range r.IntN(4) {
		from := r.IntN(len(messages) + 1)
		to := from + r.IntN(min(len(messages)-from, 8)+1)
		part := slices.Clone(messages[from:to])
		switch r.IntN(4) {
		case 0:
			messages = slices.Delete(messages, from, to)
		case 1:
			messages = slices.Insert(messages, to, part...)
		case 2:
			messages = slices.Insert(messages, from, &message{"new", fmt.Sprint(r.Int()), 0})
		default:
			messages = slices.Delete(messages, from, to)
			messages = slices.Insert(messages, r.IntN(len(messages)+1), part...)
		}
	}
	return messages
}

// naive counts the differences from the surplus of each content, and the longest common subsequence.
func naive(a, b []*message) map[Kind]int64 {
	counts, want := map[[2]string][2]int64{}, map[Kind]int64{}
	for s, messages := range [][]*message{a, b} {
		for _, m := range messages {
			n := counts[[2]string{m.key, m.value}]
			n[s]++
			counts[[2]string{m.key, m.value}] = n
		}
	}
	for _, n := range counts {
		want[Missing], want[Reordered] = want[Missing]+max(n[0]-n[1], 0), want[Reordered]+min(n[0], n[1])
		if n[0] == 0 {
			want[Extra] += n[1]
		} else {
			want[Doubled] += max(n[1]-n[0], 0)
		}
	}
	row := make([]int64, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			row[j+1] = max(row[j], above[j+1])
			if x.key == y.key && x.value == y.value {
				row[j+1] = above[j] + 1
			}
		}
	}
	want[Reordered] -= row[len(b)]
	maps.DeleteFunc(want, func(_ Kind, n int64) bool { return n == 0 })
	return want
}

func eachSeed(t *testing.T, check func(r *rand.Rand, memory int) error) {
	t.Parallel()
	for seed := range *seeds {
		memory := 0
		if seed%50 == 0 {
			memory = 2000
		}
		if err := check(rand.New(rand.NewPCG(seed, 1)), memory); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestDifferencesAreThoseOfANaiveComparison(t *testing.T) {
	eachSeed(t, func(r *rand.Rand, memory int) error {
		a, distinct := draw(r, r.IntN(120))
		b := damage(r, a)
		if !distinct || r.IntN(2) == 0 { // or else timestamps tell more than the naive answer knows
			b = restamped(b)
		}
		runs, result := compareLogs(t, one(a), one(b), Options{Complete: true}, memory)
		got := map[Kind]int64{}
		for _, run := range runs {
			got[run.Kind] += run.Count
			for i := range run.Count {
				if run.Kind == Reordered && a[run.A.Offset+i].value != b[run.B.Offset+i].value {
					return fmt.Errorf("a run pairs other records: %s", describe(runs, result))
				}
			}
		}
		if want := naive(a, b); !maps.Equal(got, want) || !maps.Equal(result.Differences, want) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

// compact removes what a later message of its key replaces, as far as the cleaner has got.
func compact(messages []*message, upTo int) []*message {
	messages, seen := slices.Clone(messages), map[string]bool{}
	for i, m := range slices.Backward(messages[:upTo]) {
		if seen[m.key] {
			messages[i] = nil
		}
		seen[m.key] = true
	}
	return messages
}

func TestRetentionCompactionAndLagAreNoDifferences(t *testing.T) {
	eachSeed(t, func(r *rand.Rand, memory int) error {
		all, distinct := draw(r, 20+r.IntN(120))
		copied := len(all) - r.IntN(2)*r.IntN(10)
		a, b := one(all), one(all[:copied])
		for _, l := range []*logs{&a, &b} {
			l.starts, l.compacts = []int{r.IntN(2) * r.IntN(copied/2)}, r.IntN(3) == 0
			if l.compacts {
				l.partitions[0] = compact(l.partitions[0], r.IntN(copied))
			}
		}
		// Without timestamps, nothing tells which of a key's equal values compaction has left while the copy is behind.
		ambiguous := false
		if r.IntN(2) == 0 {
			b.partitions[0], ambiguous = restamped(b.partitions[0]), !distinct && copied < len(all) && (a.compacts || b.compacts)
		}
		runs, result := compareLogs(t, a, b, Options{}, memory)
		if len(runs) > 0 || !ambiguous && (result.Unsettled > 0 || (len(result.Tails) > 0) != (copied < len(all))) {
			return fmt.Errorf("with %d of %d copied, starts %v %v and compaction %t %t: %s",
				copied, len(all), a.starts, b.starts, a.compacts, b.compacts, describe(runs, result))
		}
		return nil
	})
}

func TestOtherPartitionCountsKeepOnlyEachKeysOrder(t *testing.T) {
	spread := func(messages []*message, n int) logs {
		l := logs{partitions: make([][]*message, n)}
		for _, m := range messages {
			p := int(sha256.Sum256([]byte(m.key))[0]) % n
			l.partitions[p] = append(l.partitions[p], m)
		}
		return l
	}
	eachSeed(t, func(r *rand.Rand, memory int) error {
		a, _ := draw(r, r.IntN(120))
		b := restamped(damage(r, a))
		want := map[Kind]int64{}
		for _, key := range strings.Fields("new k0 k1 k2 k3 k4 k5 k6") {
			other := func(m *message) bool { return m.key != key }
			for kind, n := range naive(slices.DeleteFunc(slices.Clone(a), other), slices.DeleteFunc(slices.Clone(b), other)) {
				want[kind] += n
			}
		}
		if _, got := compareLogs(t, spread(a, 3), spread(b, 5), Options{Complete: true}, memory); !maps.Equal(got.Differences, want) {
			return fmt.Errorf("got %v, want %v", got.Differences, want)
		}
		return nil
	})
}

func TestATranslatedOffsetSkipsAndRepeatsNothing(t *testing.T) {
	eachSeed(t, func(r *rand.Rand, memory int) error {
		var a []*message
		for i := range r.IntN(40) {
			a = append(a, &message{value: fmt.Sprint(i)})
		}
		b, commit := damage(r, a), r.IntN(len(a)+1)
		exact := func(offset int) bool {
			return !slices.ContainsFunc(a[:commit], func(m *message) bool { return slices.Contains(b[offset:], m) }) &&
				!slices.ContainsFunc(a[commit:], func(m *message) bool { return !slices.Contains(b[offset:], m) })
		}
		possible := false
		for offset := range len(b) + 1 {
			possible = possible || exact(offset)
		}
		_, result := compareLogs(t, one(a), one(b), Options{Complete: true, commits: map[int32]int64{0: int64(commit)}}, memory)
		if (result.Refusal == nil) != possible || possible && !exact(int(result.Offsets[0].Offset)) {
			return fmt.Errorf("got %v, %w; an exact offset exists: %t", result.Offsets, result.Refusal, possible)
		}
		return nil
	})
}

func TestALongGapAmongFewValuesIsOneRun(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	var a []*message
	for range 40_000 {
		a = append(a, &message{value: fmt.Sprint(r.IntN(3))})
	}
	b := restamped(slices.Concat(a[:5000], a[20_000:]))
	runs, result := compareLogs(t, one(a), one(b), Options{}, 0)
	if len(runs) != 1 || runs[0].Kind != Missing || runs[0].Count != 15_000 {
		t.Errorf("got %.300s", describe(runs, result))
	}
}
