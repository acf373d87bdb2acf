package audit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kwhere/internal/explain/evidence"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// paper is a topic that exists only as a tally.
type paper struct{ *tally }

func onPaper(partitions int) paper { return paper{newTally(partitions, maxKeys)} }

func (p paper) put(key []byte, partition int32) {
	sampled := sampleOf(&record.Record{Key: key, Timestamp: 1}, p.keys.seed)
	p.add(&sampledBatch{partition: partition, count: 1, records: []sampledRecord{sampled}}, 1)
}

// hash writes the keys prefix0, prefix1... as a client that believes in that many partitions.
func (p paper) hash(kind partitioner.Kind, partitions int, prefix string, keys int) paper {
	for i := range keys {
		key := fmt.Append(nil, prefix, i)
		choice, _ := kind.ByKey(key, partitions)
		p.put(key, choice.Partition)
	}
	return p
}

func (p paper) repeat(key []byte, partition int32, times int) paper {
	for range times {
		p.put(key, partition)
	}
	return p
}

func (p paper) audit() *Report {
	r := p.report()
	r.Topic, r.Whole = "t", true
	return r
}

const java, kcat, sarama = partitioner.Murmur2, partitioner.CRC32, partitioner.FNV1a

func near(got, want, within float64) bool { return math.Abs(got-want) <= within }

func TestVerdicts(t *testing.T) {
	inTurn, custom, keyless := onPaper(3), onPaper(5), onPaper(3)
	for i := range 300 {
		inTurn.put(fmt.Append(nil, i%20), int32(i%3))
		custom.put(fmt.Append(nil, "id", i), int32(i/60))
		keyless.put(nil, int32(i%3))
	}
	for _, c := range []struct {
		name  string
		topic paper
		tone  evidence.Tone
		want  string
	}{
		{"healthy", onPaper(6).hash(kcat, 6, "k", 500), evidence.Good, "every key lies where crc32 (librdkafka) puts it"},
		{"empty", onPaper(6), evidence.Neutral, "no records"},
		{"one partition", onPaper(1).hash(java, 1, "k", 50).repeat([]byte("k0"), 0, 99), evidence.Neutral, "has one partition"},
		{"keyless", keyless, evidence.Neutral, "No record has a key"},
		{"too few", onPaper(2).hash(java, 2, "k", 5), evidence.Neutral, "Cannot tell"},
		{"own rule", custom, evidence.Neutral, "No known partitioner"},
		{"keys ignored", inTurn, evidence.Warning, "a producer ignores keys"},
		{"two clients", onPaper(6).hash(java, 6, "k", 200).hash(sarama, 6, "k", 50), evidence.Warning, "murmur2 (Java) and fnv1a (sarama)"},
		{"two clients, few keys", onPaper(6).hash(java, 6, "k", 6).hash(kcat, 6, "k", 6), evidence.Warning, "hash differently"},
		{"two clients, other keys", onPaper(6).hash(java, 6, "a", 99).hash(kcat, 6, "b", 99),
			evidence.Warning, "one that is written again may"},
		{"one stray", onPaper(6).hash(java, 6, "order-", 99).repeat([]byte("order-42"), 4, 1),
			evidence.Warning, "Key order-42 lives in more than one"},
		{"doubled", onPaper(12).hash(java, 6, "k", 200).hash(java, 12, "k", 200), evidence.Warning, "grew from 6 to 12"},
		{"grown twice", onPaper(10).hash(kcat, 3, "k", 99).hash(kcat, 7, "k", 99).hash(kcat, 10, "k", 99),
			evidence.Warning, "grew from 3 and 7 to 10"},
		{"grown from one", onPaper(4).hash(java, 1, "k", 99).hash(java, 4, "k", 99), evidence.Warning, "grew from 1 to 4"},
		{"grown, not written since", onPaper(8).hash(java, 5, "k", 99), evidence.Warning, "grew from 5 to 8"},
		{"grown, many partitions", onPaper(300).hash(java, 120, "k", 4000).hash(java, 300, "k", 500),
			evidence.Warning, "grew from 120 to 300"},
		{"both causes", onPaper(6).hash(java, 4, "k", 99).hash(java, 6, "k", 99).hash(kcat, 6, "k", 99),
			evidence.Warning, "; and the topic grew from 4"},
		{"hot", onPaper(6).hash(java, 6, "order-", 100).repeat([]byte("order-42"), 0, 100),
			evidence.Warning, "Key order-42 is hot: it has 51%"},
		{"empty keys pile up", onPaper(6).hash(java, 6, "k", 300).repeat([]byte{}, 3, 300), evidence.Warning, "skewed: partition 3"},
	} {
		if got := c.topic.audit().Verdict(); got.Tone != c.tone || !strings.Contains(got.Text, c.want) {
			t.Errorf("%s: %+v, want %q", c.name, got, c.want)
		}
	}
}

func TestAHealthyTopicIsNeverBlamedOnAnotherRoute(t *testing.T) {
	for _, kind := range hashing {
		for partitions := 2; partitions <= 24; partitions++ {
			for _, keys := range []int{1, 3, 10, 30, 300} {
				r := onPaper(partitions).hash(kind, partitions, fmt.Sprint("user", partitions, "-"), keys).audit()
				wrong := r.Conclusive && (len(r.Routes) != 1 || r.Share(kind) != 1)
				if wrong || keys >= 30 && !r.Conclusive || r.Verdict().Tone == evidence.Warning {
					t.Errorf("%d keys by %s mod %d: %s %v", keys, kind, partitions, r.Verdict().Text, r.Routes)
				}
			}
		}
	}
}

func TestChanceSeldomNamesAPartitioner(t *testing.T) {
	dice, named := rand.New(rand.NewPCG(1, 2)), 0
	for range 700 {
		topic := onPaper(2 + dice.IntN(10))
		for range 1 + dice.IntN(60) {
			topic.put(fmt.Append(nil, dice.Uint64()), dice.Int32N(int32(len(topic.loads))))
		}
		named += len(topic.audit().Routes)
	}
	if named > 3 {
		t.Errorf("%d routes in 700 topics of keys placed at random", named)
	}
}

func TestSharesLeaveOutChance(t *testing.T) {
	// With two partitions, every hash agrees with half of anything.
	topic, dice := onPaper(2).hash(java, 2, "a", 6000).hash(kcat, 2, "b", 2000), rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		topic.put(fmt.Append(nil, dice.Uint64()), dice.Int32N(2))
	}
	r := topic.audit()
	if !near(r.Share(java), 0.6, 0.03) || !near(r.Share(kcat), 0.2, 0.03) || r.Share(sarama) != 0 || !near(r.Unexplained, 0.2, 0.03) {
		t.Errorf("routes %+v, unexplained %v", r.Routes, r.Unexplained)
	}
	if !near(r.Agreement[java], 0.8, 0.03) || !near(r.Agreement[sarama], 0.5, 0.03) {
		t.Errorf("agreement %v", r.Agreement)
	}
}

func TestGrowthGoesByTheKeysOwnHash(t *testing.T) {
	moved := 0
	for i := range 500 {
		if hash, _ := kcat.Hash(fmt.Append(nil, "k", i)); hash%6 != hash%8 {
			moved++
		}
	}
	if g := onPaper(6).hash(kcat, 6, "k", 500).audit().Grow(8); g.Assumed ||
		!near(g.Keys, float64(moved)/500, 1e-9) {
		t.Errorf("%+v, want %d of 500 keys", g, moved)
	}
	if g := onPaper(6).hash(kcat, 1, "k", 500).hash(kcat, 6, "k", 500).audit().Grow(8); !near(g.Keys,
		float64(moved)/500, 1e-9) || g.Assumed {
		t.Errorf("after growing from one partition: %+v, want %d of 500 keys", g, moved)
	}
	if g := onPaper(6).hash(kcat, 1, "k", 500).audit().Grow(8); !g.Assumed {
		t.Errorf("keys that all lie in partition 0 show no hash: %+v", g)
	}
}

func TestASamplePromisesNoOrder(t *testing.T) {
	r := onPaper(6).hash(java, 6, "k", 500).audit()
	r.Whole = false
	if r.Verdict().Text != "t looks healthy: every sampled key lies where murmur2 (Java) puts it." {
		t.Error(r.Verdict().Text)
	}
}

func TestPastTheKeyLimitLateTroubleStillShows(t *testing.T) {
	const limit = 2000
	topic := paper{newTally(6, limit)}.hash(java, 4, "k", 10_000).hash(java, 6, "k", 10_000).repeat([]byte("order-42"), 0, 5000)
	if topic.keys.partitions > limit {
		t.Errorf("%d places are kept", topic.keys.partitions)
	}
	r := topic.audit()
	if !slices.Equal(r.EarlierCounts(), []int{4}) || !near(float64(len(r.Split))/float64(r.Keys), 2.0/3, 0.12) ||
		!near(float64(r.Keys*r.KeysOneIn), 10_000, 2700) {
		t.Errorf("%s (one key in %d)", r.Verdict().Text, r.KeysOneIn)
	}
	if len(r.Hot) != 1 || !near(r.Hot[0].Share, 0.2, 0.01) || !strings.Contains(strings.Join(r.Limits(), " "), "To bound memory") {
		t.Errorf("hot keys %+v, limits %q", r.Hot, r.Limits())
	}
}

func TestLongKeysThatStartAlikeAreNotOneKey(t *testing.T) {
	if r := onPaper(6).hash(java, 6, strings.Repeat("x", maxKeyBytes), 100).audit(); r.Keys != 100 || len(r.Split) > 0 {
		t.Errorf("%d keys, %d split", r.Keys, len(r.Split))
	}
}
