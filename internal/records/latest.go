package records

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"kwhere/internal/coverage"
	"kwhere/internal/serde/filter"
	"kwhere/internal/spill"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/logreader"
)

// maxLatestKeys keeps the list of their offsets, which is in memory, to a few dozen MiB.
const maxLatestKeys = 20_000_000

// Latest is where the newest record of each key lies. Keys are the same if their bytes are, as in compaction.
// Within a partition the highest offset is the newest, and among partitions the highest timestamp.
type Latest struct {
	// Keys counts those with a value, and Deleted those that end in a tombstone. Keyless counts the records with a null key.
	Keys, Deleted, Keyless int64
	// Scattered counts the keys that are in several partitions.
	Scattered int64
	// Withheld counts the keys that are left out because they may have a newer record than was read.
	Withheld int64

	source *latestSource
}

// Notes say what a reader should know about the keys.
func (l Latest) Notes() (notes []string) {
	if l.Keyless > 0 {
		notes = append(notes, "left out "+human.Plural(l.Keyless, "record")+" without a key")
	}
	if l.Scattered > 0 {
		notes = append(notes, human.Plural(l.Scattered, "key")+" found in several partitions: there the timestamp decides which is newest")
	}
	return notes
}

// LatestSearch reads all keys within a scan's bounds once.
type LatestSearch struct {
	// Scan is run by Find. Its filter may judge only keys, since any other would let an older record pass as the newest.
	Scan *Scan
	// EndsEarly says that the user chose where the bounds end, so that damage past them does not matter.
	EndsEarly bool

	memory int // replaces the default in tests
}

// NewLatestSearch prepares a search within the bounds of a scan, which is not run. keys may be nil.
func NewLatestSearch(of *Scan, keys *filter.Filter) *LatestSearch {
	scan := &Scan{Source: of.Source, Bounds: of.Bounds, Options: of.Options, Filter: keys, Trouble: of.Trouble}
	scan.Options.Markers, scan.Options.Follow = false, false
	scan.Bounds.times.from = nil // a record that is too old for the range still replaces those before it
	return &LatestSearch{Scan: scan}
}

// Find fails as ctx ends, if a temporary file fails, or at the limit of keys.
func (s *LatestSearch) Find(ctx context.Context) (Latest, error) {
	keys := newKeyTable(s.Scan.Bounds.Ranges, s.Scan.Options.Uncommitted, s.memory)
	defer keys.sorter.Close()
	if err := keys.read(ctx, s.Scan, false); err != nil {
		return Latest{}, err
	}
	unread := s.Scan.Coverage.Verdict().Unread
	barriers, err := s.barriers(ctx, keys, unread)
	if err != nil {
		return Latest{}, err
	}
	source := &latestSource{Source: s.Scan.Source, bounds: s.Scan.Bounds, lists: map[kafka.TopicPartition]*offsetList{}}
	latest := Latest{source: source, Keyless: keys.keyless}
	places := spill.Sorter{Memory: s.memory}
	defer places.Close()
	if err := latest.choose(ctx, keys, barriers, &places); err != nil {
		return Latest{}, err
	}
	bounds := &source.bounds
	bounds.Ranges, bounds.Held, bounds.likelyEnds = slices.Clone(bounds.Ranges), nil, nil
	for place, err := range places.Sorted(ctx) {
		if err != nil {
			return Latest{}, err
		}
		fields := spill.Fields(place)
		r, offset := &bounds.Ranges[fields.Ordered()], fields.Ordered()
		if source.lists[r.TopicPartition] == nil {
			source.lists[r.TopicPartition] = new(offsetList)
		}
		source.lists[r.TopicPartition].add(r.TopicPartition, offset)
		r.To = max(r.To, offset+1) // a transaction may have ended during the read
	}
	bounds.Missing = kafka.Partial(append(unread, s.doubts(latest)...)...)
	return latest, nil
}

func (s *LatestSearch) doubts(latest Latest) (doubts []error) {
	for _, note := range s.Scan.Filter.Doubts().Notes() {
		doubts = append(doubts, errors.New(note))
	}
	if latest.Withheld > 0 {
		doubts = append(doubts, fmt.Errorf("left out %s that may have a newer record, in what was not read or in an open transaction",
			human.Plural(latest.Withheld, "key")))
	}
	return doubts
}

// choose counts the keys, and adds the partition's index and the offset of each one's newest record to places.
func (l *Latest) choose(ctx context.Context, keys *keyTable, barriers kafka.Offsets, places *spill.Sorter) error {
	var place []byte
	for versions, err := range keys.all(ctx) {
		if err != nil {
			return err
		}
		newest, doubtful := versions[0], false
		for _, v := range versions {
			doubtful = doubtful || v.undecided || v.offset < barriers[keys.partitions[v.partition].TopicPartition]
			if v.timestamp >= newest.timestamp {
				newest = v
			}
		}
		if len(versions) > 1 {
			l.Scattered++
		}
		switch {
		case doubtful:
			l.Withheld++
		case newest.tombstone:
			l.Deleted++
		case l.Keys == maxLatestKeys:
			return fmt.Errorf("there are more than %s keys, which is the limit: read fewer partitions at a time",
				human.Count(maxLatestKeys))
		default:
			l.Keys++
			place = spill.AppendOrdered(spill.AppendOrdered(place[:0], int64(newest.partition)), newest.offset)
			if err := places.Add(place); err != nil {
				return err
			}
		}
	}
	return nil
}

// barriers returns for each partition the offset below which any record may have been replaced by one that was not read.
// What an open transaction holds back is read here for its keys, so that only those are in doubt.
// Offsets above the high watermark and a torn last batch are not part of the log yet, and replace nothing.
func (s *LatestSearch) barriers(ctx context.Context, keys *keyTable, unread []error) (kafka.Offsets, error) {
	held := &Scan{Source: s.Scan.Source, Bounds: s.Scan.Bounds, Options: s.Scan.Options, Filter: s.Scan.Filter}
	held.Options.Uncommitted = true
	held.Bounds.Ranges, held.Bounds.Held, held.Bounds.Missing, held.Bounds.likelyEnds = nil, nil, nil, nil
	barriers := kafka.Offsets{}
	for _, err := range unread {
		if failure, ok := errors.AsType[*kafka.ReadError](err); ok && errors.Is(err, coverage.ErrOpenTransaction) {
			held.Bounds.Ranges = append(held.Bounds.Ranges, failure.Range)
		} else {
			s.raise(barriers, err)
		}
	}
	if len(held.Bounds.Ranges) == 0 {
		return barriers, nil
	}
	err := keys.read(ctx, held, true)
	for _, err := range held.Coverage.Verdict().Unread {
		s.raise(barriers, err)
	}
	return barriers, err
}

func (s *LatestSearch) raise(barriers kafka.Offsets, cause error) {
	if failure, ok := errors.AsType[*kafka.ReadError](cause); ok && !errors.Is(cause, coverage.ErrUnreplicated) {
		barriers[failure.TopicPartition] = max(barriers[failure.TopicPartition], failure.To)
	} else if damage, ok := errors.AsType[*logreader.Finding](cause); ok {
		for _, r := range s.rangesOf(damage.Path) {
			if from := damage.LastGoodOffset + 1; from < r.To || !s.EndsEarly && damage.Kind != logreader.Torn {
				barriers[r.TopicPartition] = max(barriers[r.TopicPartition], from)
			}
		}
	}
}

// rangesOf returns the range of the partition whose folder has a file, or all if the folder's name does not tell.
func (s *LatestSearch) rangesOf(path string) []kafka.Range {
	ranges, folder := s.Scan.Bounds.Ranges, filepath.Base(filepath.Dir(path))
	if i := slices.IndexFunc(ranges, func(r kafka.Range) bool { return r.String() == folder }); i >= 0 {
		return ranges[i : i+1]
	}
	return ranges
}

// Confine has a scan that has not run yet read only the newest records. Its filter and its times then apply to those.
func (l Latest) Confine(s *Scan) {
	times := s.Bounds.times
	s.Source, s.Bounds = l.source, l.source.bounds
	s.Bounds.times = times
}

// Has reports whether a record is the newest of its key.
func (l Latest) Has(which kafka.TopicPartition, offset int64) bool {
	return l.source.lists[which].from(offset).offset == offset
}

// Source has only the newest records, and none of a deleted key.
func (l Latest) Source() Source { return l.source }

// Missing names all that could not be read or judged. If it is nil, the keys are all that there are.
func (l Latest) Missing() error { return l.source.bounds.Missing }
