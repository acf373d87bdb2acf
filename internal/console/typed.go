package console

import (
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"kwhere/internal/config/userstate"
)

// The history's limits. The oldest entries go first.
const (
	maxTypedForTopic = 100
	maxTypedEntries  = 2000
	maxTypedBytes    = 4 << 20
	// MaxTypedSize is the size of the largest record that the history stores.
	MaxTypedSize = 256 << 10
)

// TypedEntry is a record that the user typed or pasted, and sent.
type TypedEntry struct {
	userstate.Cluster
	At time.Time `json:"at"`
	Message
}

// Typed is the history of one cluster's consoles, which outlasts the program. Any goroutine may use it.
type Typed struct {
	file    userstate.File[[]TypedEntry]
	cluster userstate.Cluster
}

// NewTyped reads nothing yet.
func NewTyped(folder userstate.Folder, cluster userstate.Cluster) Typed {
	return Typed{userstate.NewHistory[[]TypedEntry](folder, "console", 1), cluster}
}

// Of returns a topic's entries, the oldest first.
func (t Typed) Of(topic string) ([]TypedEntry, error) {
	all, err := t.file.Read()
	return slices.DeleteFunc(all, func(e TypedEntry) bool { return e.Cluster != t.cluster || e.Topic != topic }), err
}

// Add stores a draft that was sent at a time, unless any of it came from the cluster or a file, or it is too large.
func (t Typed) Add(topic string, d Draft, at time.Time) error {
	isBinary := slices.ContainsFunc(d.Text[:], func(text string) bool { return !utf8.ValidString(text) })
	if d.Loaded != [FieldCount]bool{} || d.IsBlank() || isBinary {
		return nil
	}
	message, err := d.Message(topic)
	if err != nil || message.size() > MaxTypedSize {
		return nil //nolint:nilerr // what cannot be stored is only left out
	}
	if len(message.Headers) == 0 {
		message.Headers = nil // as it is read back
	}
	entry := TypedEntry{t.cluster, at.UTC(), message}
	isRepeated := func(e TypedEntry) bool { return e.Cluster == t.cluster && reflect.DeepEqual(e.Message, message) }
	return t.file.Update(func(all *[]TypedEntry) {
		*all = append(slices.DeleteFunc(*all, isRepeated), entry)
		slices.SortStableFunc(*all, func(a, b TypedEntry) int { return a.At.Compare(b.At) }) // writers may overtake each other
		*all = withinLimits(*all)
	})
}

func withinLimits(all []TypedEntry) (kept []TypedEntry) {
	counts, size := map[[3]string]int{}, 0
	for _, entry := range slices.Backward(all) {
		topic := [3]string{entry.Name, entry.ID, entry.Topic}
		counts[topic]++
		if counts[topic] > maxTypedForTopic {
			continue
		}
		size += entry.size()
		if size > maxTypedBytes || len(kept) == maxTypedEntries {
			break
		}
		kept = append(kept, entry)
	}
	slices.Reverse(kept)
	return kept
}

func (m Message) size() int {
	size := len(m.Partition) + len(m.Time)
	for _, text := range []*string{m.Key, m.Value} {
		if text != nil {
			size += len(*text)
		}
	}
	for _, header := range m.Headers {
		size += len(header)
	}
	return size
}
