package journey

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"kwhere/internal/deadletter"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	// headBytes is how much of a value is kept to compare its words.
	headBytes = 192
	// entryBytes is about what an entry takes in memory, beside its key and head.
	entryBytes = 256
)

var hashSeed = maphash.MakeSeed()

// entry is what is kept of each record or marker that a search has read.
type entry struct {
	site *site
	kafka.TopicPartition
	offset, timestamp int64

	producer int64 // negative if the producer is not idempotent
	epoch    int16
	// opens marks the first record that the producer wrote to the partition in its epoch.
	opens  bool
	marker bool
	// brokerTime says that the broker has replaced the producer's timestamp.
	brokerTime bool
	outcome    record.Outcome

	key, head         string
	hasKey, hasValue  bool
	valueSum, headSum uint64 // of the whole value, and of the headers
	traces            []traceID
	failure           *deadletter.Failure
	commit            *commit  // in __consumer_offsets
	closing           *closing // in __transaction_state

	cost  int64
	words []string // sorted; made on first use
}

func (s *site) newEntry(b *kafka.Batch, r *record.Record) *entry {
	e := &entry{
		site: s, TopicPartition: b.TopicPartition, offset: r.Offset, timestamp: r.Timestamp,
		producer: b.ProducerID, epoch: b.ProducerEpoch, marker: b.Control, outcome: b.Outcome,
		opens: b.BaseSequence == 0 && r.Offset == b.BaseOffset, brokerTime: b.LogAppendTime,
	}
	switch {
	case e.marker:
	case e.Topic == offsetlog.Topic:
		e.commit = parseCommit(r)
	case e.Topic == offsetlog.TransactionsTopic:
		e.closing = parseClosing(r)
	default:
		e.describe(r, s.walker.options.Headers)
	}
	e.cost = max(int64(b.Size)/int64(max(b.Count, 1)), int64(entryBytes+len(e.key)+len(e.head)))
	return e
}

func (e *entry) describe(r *record.Record, named []string) {
	e.key, e.hasKey, e.hasValue = string(r.Key), r.Key != nil, r.Value != nil
	e.head, e.valueSum = string(r.Value[:min(len(r.Value), headBytes)]), maphash.Bytes(hashSeed, r.Value)
	for _, h := range r.Headers {
		e.headSum = 31*e.headSum + maphash.String(hashSeed, h.Key) ^ maphash.Bytes(hashSeed, h.Value)
		if id := traceIDOf(h, named); id != "" {
			e.traces = append(e.traces, traceID{strings.Clone(h.Key), id})
		}
	}
	if failure, ok := deadletter.Latest(r.Headers); ok {
		failure.StackTrace, failure.Message = "", "" // read again for the few that are shown
		e.failure = &failure
	}
}

func (e *entry) place() Place { return Place{e.site.name, e.TopicPartition, e.offset} }

func (e *entry) is(other *entry) bool { return e.place() == other.place() }

// delivered reports a record that a read_committed consumer gets.
func (e *entry) delivered() bool {
	return !e.marker && (e.outcome == record.NoTransaction || e.outcome == record.Committed)
}

func (e *entry) sameKey(other *entry) bool { return e.hasKey && other.hasKey && e.key == other.key }

func (e *entry) sameValue(other *entry) bool {
	return e.hasValue && other.hasValue && e.valueSum == other.valueSum
}

// sameContent compares key and value, either of which may be null in both.
func (e *entry) sameContent(other *entry) bool {
	return e.hasKey == other.hasKey && e.key == other.key && e.hasValue == other.hasValue && e.valueSum == other.valueSum
}

// mayInherit reports that the record has the timestamp of in, and that its producer has given it that.
func (e *entry) mayInherit(in *entry) bool {
	return e.timestamp == in.timestamp && e.timestamp > 0 && !e.brokerTime
}

func (e *entry) sameProducer(other *entry) bool {
	return e.site == other.site && e.producer >= 0 && e.producer == other.producer
}

// traceID is an id that applications pass on from record to record.
type traceID struct{ header, id string }

// traceIDOf returns the trace id in a header, without the span's own id, which changes at each step.
//
//	traceparent: version-TRACE-span-flags    b3: TRACE-span-sampled-parent    uber-trace-id: TRACE:span:parent:flags
func traceIDOf(h record.Header, named []string) string {
	field := func(separator string, n int) []byte {
		if fields := bytes.SplitN(h.Value, []byte(separator), n+2); len(fields) > n+1 {
			return fields[n]
		}
		return nil
	}
	var id []byte
	switch is := func(name string) bool { return strings.EqualFold(h.Key, name) }; {
	case is("traceparent"):
		id = field("-", 1)
	case is("b3"):
		id = field("-", 0)
	case is("uber-trace-id"):
		id = field(":", 0)
	case is("x-b3-traceid"), is("x-datadog-trace-id"), slices.ContainsFunc(named, is):
		id = h.Value
	}
	if len(bytes.Trim(id, "0")) == 0 { // all zeros means that there is no trace
		return ""
	}
	return string(id)
}

// sharedTrace returns the header with an id that both records carry, or "".
func (e *entry) sharedTrace(other *entry) string {
	for _, mine := range e.traces {
		if slices.ContainsFunc(other.traces, func(theirs traceID) bool { return theirs.id == mine.id }) {
			return mine.header
		}
	}
	return ""
}

// otherTrace reports that both records are traced, and not together.
func (e *entry) otherTrace(other *entry) bool {
	return len(e.traces) > 0 && len(other.traces) > 0 && e.sharedTrace(other) == ""
}

// kinship scores the signs that two records are about the same thing. It is 0 if there is none.
func kinship(a, b *entry) (score int64) {
	if a.sharedTrace(b) != "" {
		score += 8
	}
	if a.sameValue(b) {
		score += 4
	}
	switch {
	case a.sameKey(b):
		score += 2
	case a.mentions(b.key), b.mentions(a.key):
		score++
	}
	return score
}

// likeness orders the records between which better evidence cannot choose: by kinship, and then by the words they share.
func likeness(a, b *entry) int64 {
	shared := keep(a.wordList(), b.hasWord)
	return kinship(a, b)*2*headBytes + int64(len(shared))
}

// mentions reports that the value has another record's key in it, and not as a part of a longer word.
func (e *entry) mentions(key string) bool {
	const shortest = 3
	if len(key) < shortest {
		return false
	}
	for from := 0; ; from++ {
		i := strings.Index(e.head[from:], key)
		if i < 0 {
			return false
		}
		from += i
		end := from + len(key)
		if (from == 0 || partsWords(rune(e.head[from-1]))) && (end == len(e.head) || partsWords(rune(e.head[end]))) {
			return true
		}
	}
}

func partsWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func (e *entry) wordList() []string {
	if e.words == nil {
		words := strings.FieldsFunc(strings.ToLower(e.key[:min(len(e.key), headBytes)]+" "+e.head), partsWords)
		slices.Sort(words)
		e.words = slices.Compact(words)
	}
	return e.words
}

func (e *entry) hasWord(word string) bool {
	_, found := slices.BinarySearch(e.wordList(), word)
	return found
}

// mostLike keeps those of the candidates that are most like e.
func mostLike(e *entry, candidates []*entry) []*entry {
	if len(candidates) < 2 {
		return candidates
	}
	return best(candidates, func(c *entry) int64 { return likeness(c, e) })
}
