package e2e

import (
	"math"
	"math/rand/v2"
)

// topicKind is the trait that a topic is sure to have. The kinds take turns, so that even a short run has them all.
type topicKind string

const (
	tieredTopic        topicKind = "tiered"
	wideTopic          topicKind = "wide"
	compactedTopic     topicKind = "compacted"
	openTransaction    topicKind = "open transaction"
	tinyBatches        topicKind = "tiny batches"
	hugeBatches        topicKind = "huge batches"
	hugeRecords        topicKind = "huge records"
	tieredTransactions topicKind = "tiered transactions"
	longPartition      topicKind = "long partition"
)

var topicKinds = []topicKind{
	tieredTopic, wideTopic, compactedTopic, openTransaction, tinyBatches, hugeBatches, hugeRecords, tieredTransactions, longPartition,
}

// timeOrder is how timestamps go with offsets.
type timeOrder string

const (
	ascending  timeOrder = "ascending"
	manyEqual  timeOrder = "many equal"
	jittered   timeOrder = "jittered"
	stragglers timeOrder = "stragglers"
	shuffled   timeOrder = "shuffled"
	descending timeOrder = "descending"
	appendTime timeOrder = "LogAppendTime"
)

// topicPlan is what was drawn for a topic.
type topicPlan struct {
	kind                 topicKind
	partitions, replicas int
	records, keys        int
	maxBatch             int // in records
	maxValue             int // in bytes
	hugeValues           int // how many are above a fetch's size
	codecs               []int
	order                timeOrder
	transactions         bool
	leavesOpen           bool
	compacted, tiered    bool
	localTail            bool // of a tiered topic
	deletesPrefixes      bool
	followCondition      condition
	maxQuestions         int // fewer where each costs more
	contentSeed          uint64
}

// logUniform is from 1 to most, and as likely to be below 10 as between 10 and 100.
func logUniform(r *rand.Rand, most int) int {
	return min(most, int(math.Pow(float64(most+1), r.Float64())))
}

func drawTopic(r *rand.Rand, kind topicKind) topicPlan {
	p := topicPlan{
		kind:            kind,
		partitions:      logUniform(r, 12),
		replicas:        pick(r, 1, 2, 2, 3),
		records:         20 + logUniform(r, 40)*20,
		keys:            logUniform(r, 200),
		maxBatch:        logUniform(r, 200),
		maxValue:        pick(r, 0, 100, 100, 600, 3000),
		codecs:          pick(r, []int{0}, []int{1 + r.IntN(4)}, []int{0, 1, 2, 3, 4}),
		order:           pick(r, ascending, manyEqual, jittered, stragglers, shuffled, descending, appendTime),
		transactions:    oneIn(r, 3),
		leavesOpen:      oneIn(r, 10),
		localTail:       !oneIn(r, 3),
		deletesPrefixes: oneIn(r, 3),
		maxQuestions:    300,
		contentSeed:     r.Uint64(),
	}
	switch kind {
	case tieredTopic:
		p.tiered = true
	case tieredTransactions:
		p.tiered, p.transactions = true, true
	case wideTopic:
		p.partitions, p.replicas = pick(r, 13+r.IntN(100), 13+r.IntN(488), 500), 1
		if p.partitions < 100 {
			p.replicas = 2
		}
		p.records, p.maxBatch, p.maxValue, p.maxQuestions = 200+r.IntN(1500), logUniform(r, 5), 100, 80
	case compactedTopic:
		// Each replica compacts in its own time, so with two there would be no one right answer.
		p.compacted, p.replicas = true, 1
		p.order = pick(r, ascending, jittered, stragglers, shuffled)
	case openTransaction:
		p.transactions, p.leavesOpen, p.maxQuestions = true, true, 150
	case tinyBatches:
		// Replies are cut at a size, and with many small batches the cuts fall on every part of a header.
		p.partitions, p.records, p.maxBatch, p.maxValue = 1+r.IntN(2), 400+r.IntN(400), 1, pick(r, 100, 300, 2100)
		p.replicas, p.transactions = 1+r.IntN(2), false
	case hugeBatches:
		p.partitions, p.records, p.maxBatch, p.maxValue, p.maxQuestions = 1+r.IntN(3), 3000+r.IntN(4000), 5000, 100, 60
	case longPartition:
		// Over 20 MB without compression, which is read in parts side by side.
		p.partitions, p.records, p.maxBatch, p.maxValue, p.maxQuestions = 1, 2500+r.IntN(500), 1+r.IntN(40), 20_000, 60
		p.codecs, p.transactions, p.replicas, p.deletesPrefixes = []int{0}, true, 2, false
		p.order = pick(r, ascending, jittered, stragglers, appendTime)
	case hugeRecords:
		p.records, p.hugeValues, p.tiered, p.maxQuestions = 10+r.IntN(60), 1+r.IntN(3), oneIn(r, 4), 60
	}
	choices := []condition{baseline}
	if p.replicas > 1 {
		choices = append(choices, leaderChanges)
	}
	if p.tiered {
		choices = append(choices, storeSlowAtFirst, storeFailsAtFirst)
	}
	p.followCondition = pick(r, choices...)
	return p
}
