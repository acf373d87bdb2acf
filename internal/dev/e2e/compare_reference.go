package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"kwhere/internal/text/when"
)

// referenceLog is a topic as kcat reads it. Every right answer follows from it.
type referenceLog struct {
	topic                  string
	committed, uncommitted []javaRecord // by partition and offset
	starts, stable, ends   []int64      // by partition
	// Of a log that joins several: those, and the number that each topic's partition 0 has in it.
	parts []referenceLog
	bases map[string]int32
}

func (d *drawnTopic) readReference(t *testing.T) referenceLog {
	log := referenceLog{topic: d.name}
	log.starts, log.stable, log.ends = listOffsets(t, d.admin, d.name)
	log.committed, log.uncommitted = d.kcatRecords(t, d.name, "read_committed"), d.kcatRecords(t, d.name, "read_uncommitted")
	return log
}

// listOffsets returns each partition's start, last stable offset and high watermark.
func listOffsets(t *testing.T, admin *kadm.Client, topic string) (starts, stable, ends []int64) {
	list := func(ask func() (kadm.ListedOffsets, error)) (offsets []int64) {
		eventually(t, func() error {
			listed, err := ask()
			offsets = make([]int64, len(listed[topic]))
			listed.Each(func(o kadm.ListedOffset) {
				if o.Err == nil {
					offsets[o.Partition] = o.Offset
				}
			})
			return errors.Join(err, listed.Error())
		})
		return offsets
	}
	starts = list(func() (kadm.ListedOffsets, error) { return admin.ListStartOffsets(t.Context(), topic) })
	stable = list(func() (kadm.ListedOffsets, error) { return admin.ListCommittedOffsets(t.Context(), topic) })
	ends = list(func() (kadm.ListedOffsets, error) { return admin.ListEndOffsets(t.Context(), topic) })
	return starts, stable, ends
}

// kcatRecords reads a topic to its end, and sorts the records by partition. A record may have one header at most.
func (c *cluster) kcatRecords(t *testing.T, topic, isolation string) []javaRecord {
	t.Helper()
	printed := c.kcat(t, "", "-C", "-e", "-q", "-t", topic, "-f", `%p %o %T %K %S\n%h\n%k%s`, "-X", "isolation.level="+isolation,
		"-X", "fetch.wait.max.ms=20", "-X", "fetch.error.backoff.ms=50", "-X", "check.crcs=true").ok(t)
	input := bufio.NewReader(strings.NewReader(printed))
	take := func(size int) []byte {
		if size < 0 {
			return nil
		}
		field := make([]byte, size)
		_, err := io.ReadFull(input, field)
		must(t, err)
		return field
	}
	var records []javaRecord
	for line, err := input.ReadString('\n'); err == nil; line, err = input.ReadString('\n') {
		var r javaRecord
		var keySize, valueSize int
		_, err := fmt.Sscan(line, &r.Partition, &r.Offset, &r.Timestamp, &keySize, &valueSize)
		must(t, err)
		header, err := input.ReadString('\n')
		must(t, err)
		if name, value, found := strings.Cut(strings.TrimSpace(header), "="); found {
			r.Headers = []javaHeader{{name, []byte(value)}}
		}
		r.Key = take(keySize)
		r.Value = take(valueSize)
		records = append(records, r)
	}
	slices.SortStableFunc(records, func(a, b javaRecord) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// answer is what kwhere said to a question.
type answer struct {
	records []javaRecord
	whole   bool // exit 0, or nothing unread
	failed  bool // exit 1, or an error in place of any rows
	unread  []unreadRange
	found   int    // by a search on screen, which keeps only the newest as records
	said    string // for the report
	// mistake is one that shows only while asking, such as a row on the wrong side of a seek.
	mistake error
	bases   map[string]int32 // as in a joined log
}

// unreadRange is a partition's offsets from one up to, and not including, another.
type unreadRange struct {
	partition int32
	from, to  int64
}

func (a answer) names(r javaRecord) bool {
	return slices.ContainsFunc(a.unread, func(u unreadRange) bool {
		return u.partition == r.Partition && u.from <= r.Offset && r.Offset < u.to
	})
}

type recordID struct {
	partition int32
	offset    int64
}

func (r javaRecord) id() recordID { return recordID{r.Partition, r.Offset} }

func (id recordID) String() string {
	return fmt.Sprintf("offset %d of partition %d", id.offset, id.partition)
}

func keep(records []javaRecord, wanted func(javaRecord) bool) (kept []javaRecord) {
	for _, r := range records {
		if wanted(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

func byID(records []javaRecord) map[recordID]javaRecord {
	index := make(map[recordID]javaRecord, len(records))
	for _, r := range records {
		index[r.id()] = r
	}
	return index
}

func byTime(a, b javaRecord) int {
	return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
}

func newest(records []javaRecord, n int) []javaRecord {
	return slices.SortedFunc(slices.Values(records), byTime)[max(0, len(records)-n):]
}

// lastN takes each partition's last n records, and returns the newest n of those.
func lastN(records []javaRecord, n int) []javaRecord {
	var candidates []javaRecord
	for i, r := range records {
		if i+n >= len(records) || records[i+n].Partition != r.Partition {
			candidates = append(candidates, r)
		}
	}
	return newest(candidates, n)
}

// matches are the records that a question's isolation, range and filters let through.
func (l referenceLog) matches(q question) []javaRecord {
	if q.uncommitted {
		return keep(l.uncommitted, q.asksFor)
	}
	return keep(l.committed, q.asksFor)
}

// holdsBack reports that an open transaction hides offsets which may be in range.
func (l referenceLog) holdsBack(q question) bool {
	for partition, end := range l.ends {
		if !q.uncommitted && q.spans(int32(partition), l.stable[partition], end) {
			return true
		}
	}
	return false
}

// check returns what is wrong with an answer. It must either equal kcat's, or say that it is not whole and
// name offsets that cover all that is missing. With a healthy cluster only an open transaction excuses that.
func (l referenceLog) check(q question, got answer) error {
	if q.latest {
		return l.checkLatest(q, got)
	}
	q = l.renumber(q)
	matches := l.matches(q)
	switch err := cmp.Or(got.mistake, checkRecords(q, got.records, matches)); {
	case err != nil:
		return err
	case got.failed && (len(got.records) > 0 || !q.condition.breaksLookups()):
		return fmt.Errorf("it failed outright, with %d records", len(got.records))
	case got.failed: // with no partition's offsets known there is no range to name, and nothing is claimed
		return nil
	case got.whole && len(got.unread) > 0:
		return errors.New("it calls the answer whole, and names unread offsets")
	case !got.whole && len(got.unread) == 0:
		return errors.New("it does not call the answer whole, and names no unread offsets")
	}
	for _, u := range got.unread {
		if q.condition.healthy() && (!l.holdsBack(q) || u.from < l.stable[u.partition]) {
			return fmt.Errorf("a false alarm: nothing kept it from reading %v", recordID{u.partition, u.from})
		}
	}
	if most := cmp.Or(q.most, q.last); most > 0 && len(got.records) > most {
		return fmt.Errorf("it gave %d records, and was asked for %d", len(got.records), most)
	}
	if q.most > 0 && len(got.records) == q.most && q.sorted {
		return checkNothingMissing(got, oldestRequired(got, matches))
	} else if q.most > 0 && len(got.records) == q.most {
		return nil // any of the matches will do
	}
	if q.method == throughSearch && (got.found > len(matches) || got.found < len(matches)-len(keep(matches, got.names))) {
		return fmt.Errorf("it counts %d hits, and kcat %d", got.found, len(matches))
	}
	held := keep(l.uncommitted, func(r javaRecord) bool { return !q.uncommitted && r.Offset >= l.stable[r.Partition] && q.asksFor(r) })
	if q.method == throughPaging {
		held = nil // pages claim nothing of what lies past their end
	}
	return checkNothingMissing(got, append(required(q, got, matches), held...))
}

// required returns the matches that an answer must give or name.
func required(q question, got answer, matches []javaRecord) []javaRecord {
	switch {
	case q.method == throughSearch && got.found > len(got.records):
		read := keep(matches, func(r javaRecord) bool { return !got.names(r) })
		return newest(read, len(got.records)-len(keep(got.records, got.names)))
	case q.last > 0:
		// Where a partition's end was not read, records before it stand in, and may rightly displace those of others.
		given := byID(got.records)
		read := byID(lastN(keep(matches, func(r javaRecord) bool { return !got.names(r) || given[r.id()].Timestamp != 0 }), q.last))
		return keep(lastN(matches, q.last), func(r javaRecord) bool { return read[r.id()].Timestamp != 0 })
	default:
		return matches
	}
}

func checkNothingMissing(got answer, required []javaRecord) error {
	given := byID(got.records)
	missing := keep(required, func(r javaRecord) bool {
		_, found := given[r.id()]
		return !found && !got.names(r)
	})
	switch {
	case len(missing) == 0:
		return nil
	case got.whole:
		return fmt.Errorf("it calls %d records the whole answer, and lacks %d, such as %v", len(got.records), len(missing), missing[0].id())
	default:
		return fmt.Errorf("it lacks %d records that it does not name, such as %v", len(missing), missing[0].id())
	}
}

// checkRecords finds a record that is given twice, out of range, out of order or with other content.
func checkRecords(q question, records, allowed []javaRecord) error {
	known, seen, previous := byID(allowed), map[recordID]bool{}, map[int32]int64{}
	for _, r := range records {
		want, found := known[r.id()]
		switch {
		case seen[r.id()]:
			return fmt.Errorf("it gives %v twice", r.id())
		case !found:
			return fmt.Errorf("it gives %v, which was not asked for", r.id())
		case !sameRecord(r, want):
			return fmt.Errorf("it gives %v as %.300s, and kcat as %.300s", r.id(), fmt.Sprint(r), fmt.Sprint(want))
		case q.inOffsetOrder() && r.Offset < previous[r.Partition]:
			return fmt.Errorf("it gives %v after offset %d", r.id(), previous[r.Partition])
		}
		seen[r.id()], previous[r.Partition] = true, r.Offset
	}
	return nil
}

func sameRecord(a, b javaRecord) bool {
	same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	return a.Timestamp == b.Timestamp && same(a.Key, b.Key) && same(a.Value, b.Value) &&
		slices.EqualFunc(a.Headers, b.Headers, func(a, b javaHeader) bool { return a.Key == b.Key && same(a.Value, b.Value) })
}

// followed returns the records that a question must give if it follows this log while that becomes grown.
func (l referenceLog) followed(q question, grown referenceLog) []javaRecord {
	ends := l.stable
	if q.uncommitted {
		ends = l.ends
	}
	arrivals := keep(grown.matches(q), func(r javaRecord) bool { return r.Offset >= ends[r.Partition] })
	switch {
	case q.from.Kind == when.Latest, q.method == throughTail:
		return arrivals
	case q.last > 0:
		return append(lastN(l.matches(q), q.last), arrivals...)
	default:
		return append(l.matches(q), arrivals...)
	}
}
