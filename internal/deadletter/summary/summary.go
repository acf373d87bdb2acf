// Package summary groups a topic's dead letters by their error.
package summary

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"kwhere/internal/deadletter"
	"kwhere/internal/records"
	"kwhere/internal/text/lazyregexp"
)

const (
	maxGroups = 2000
	// maxKept and maxKeptBytes bound the letters that are held for a screen: in one group, and in all.
	maxKept, maxKeptBytes = 1000, 64 << 20
	// maxNames bounds a group's lists of topics and readers.
	maxNames = 100

	// NoError is the group of letters whose headers name no error, and Others that of those past the limit of groups.
	NoError, Others = "(no error is named)", "(other errors)"
)

// Group is the letters whose errors differ only in numbers and ids.
type Group struct {
	// Pattern is the error with # for those.
	Pattern string
	Count   int64
	// First and Last are the lowest and the highest timestamp.
	First, Last int64
	// Newest is the failure of the letter with the highest timestamp.
	Newest deadletter.Failure
	// Topics are where the letters came from, and Readers the groups and connectors that failed.
	Topics, Readers []string
	// Kept are the first letters that were read, if the tally keeps any.
	Kept []*records.Row
}

// Summary is a tally at one moment. Its groups come the largest first.
type Summary struct {
	Groups []Group
	// Letters counts the dead letters, and Plain the records without such headers.
	Letters, Plain int64
}

// Tally is a [records.Sink] that all workers of a scan may share.
type Tally struct {
	keep func(*records.Record) *records.Row

	mu        sync.Mutex
	groups    map[string]*Group
	plain     int64
	keptBytes int
}

// NewTally keeps some letters of each group if it is given a browser to decode them with.
func NewTally(ctx context.Context, browser *records.Browser) *Tally {
	t := &Tally{groups: map[string]*Group{}}
	if browser != nil {
		t.keep = func(r *records.Record) *records.Row { return browser.Keep(ctx, r) }
	}
	return t
}

// variable matches a UUID, a long run of hex digits, and a number that does not end a word such as Base64 or utf8.
var variable = lazyregexp.New(`\b[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b(0x)?[0-9a-fA-F]{8,}\b|\b\d+([.,:]\d+)*`)

// Pattern is what the letters of a group share.
func Pattern(f deadletter.Failure) string {
	return cmp.Or(variable.ReplaceAllString(f.Reason(), "#"), NoError)
}

// Add implements [records.Sink].
func (t *Tally) Add(r *records.Record) error {
	failure, isLetter := deadletter.Latest(r.Headers)
	if !isLetter {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.plain++
		return nil
	}
	if g, wanted := t.count(Pattern(failure), failure, r.Timestamp); wanted {
		row := t.keep(r) // may wait for the registry, so not under the lock
		t.mu.Lock()
		defer t.mu.Unlock()
		g.Kept, t.keptBytes = append(g.Kept, row), t.keptBytes+row.Weight()
	}
	return nil
}

func (t *Tally) count(pattern string, f deadletter.Failure, timestamp int64) (_ *Group, keep bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.groups[pattern] == nil && len(t.groups) >= maxGroups {
		pattern = Others
	}
	g := t.groups[pattern]
	if g == nil {
		g = &Group{Pattern: pattern, First: timestamp, Last: timestamp}
		t.groups[pattern] = g
	}
	g.Count++
	if timestamp >= g.Last {
		g.Last, g.Newest = timestamp, f
	}
	g.First = min(g.First, timestamp)
	g.Topics, g.Readers = withName(g.Topics, f.Topic), withName(g.Readers, cmp.Or(f.Connector, f.Group))
	return g, t.keep != nil && (len(g.Kept) == 0 || len(g.Kept) < maxKept && t.keptBytes < maxKeptBytes)
}

// withName never changes the list that it is given, which a summary may hold.
func withName(names []string, name string) []string {
	at, found := slices.BinarySearch(names, name)
	if found || name == "" || len(names) >= maxNames {
		return names
	}
	return slices.Insert(slices.Clone(names), at, name)
}

// Flush implements [records.Sink].
func (t *Tally) Flush() error { return nil }

// Summary may be called while the scan runs.
func (t *Tally) Summary() Summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := Summary{Plain: t.plain}
	for _, g := range t.groups {
		s.Groups, s.Letters = append(s.Groups, *g), s.Letters+g.Count
	}
	slices.SortFunc(s.Groups, func(a, b Group) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Pattern, b.Pattern)) })
	return s
}

// Picks returns a test for the letters of some of the summary's groups.
func (s Summary) Picks(chosen []Group) func(*records.Record) bool {
	wanted := map[string]bool{}
	for _, g := range s.Groups {
		wanted[g.Pattern] = false
	}
	for _, g := range chosen {
		wanted[g.Pattern] = true
	}
	return func(r *records.Record) bool {
		failure, isLetter := deadletter.Latest(r.Headers)
		if !isLetter {
			return false
		}
		picked, known := wanted[Pattern(failure)]
		return picked || !known && wanted[Others]
	}
}
