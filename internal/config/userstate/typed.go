package userstate

import (
	"slices"
	"sync"
)

const (
	typedVersion = 1
	// The oldest entries go beyond these bounds.
	maxInHistory, maxTyped = 50, 1000
	// maxTypedBytes keeps a large paste off the disk.
	maxTypedBytes = 2000
)

// Typed has the histories of one cluster's prompts and fields. Any goroutine may call its methods.
type Typed struct {
	file    File[[]typedEntry]
	cluster func() Cluster
	saving  sync.Mutex

	mu sync.Mutex
	// unsaved waits for Save. private is what must not be stored, such as all that is typed while the history is off.
	unsaved, private []typedEntry
}

type typedEntry struct {
	Cluster
	History string `json:"history"`
	Text    string `json:"text"`
}

// NewTyped reads nothing yet. It asks for the cluster each time, since a tunnel may lead to another by then.
func NewTyped(folder Folder, cluster func() Cluster) *Typed {
	return &Typed{file: NewHistory[[]typedEntry](folder, "typed", typedVersion), cluster: cluster}
}

// Recall reads a history, the newest entry last. With an error, it still returns what this run has added.
func (t *Typed) Recall(history string) (texts []string, _ error) {
	t.mu.Lock()
	own := slices.Concat(t.private, t.unsaved) // before the file is read, so that a save in between loses nothing
	t.mu.Unlock()
	stored, err := t.file.Read()
	cluster := t.cluster()
	for _, entry := range withEntries(stored, own...) {
		if entry.Cluster == cluster && entry.History == history {
			texts = append(texts, entry.Text)
		}
	}
	return texts, err
}

// Add makes a text the newest of a history. [Typed.Save] stores it.
func (t *Typed) Add(history, text string) {
	list := &t.unsaved
	if len(text) > maxTypedBytes || t.file.Path() == "" {
		list = &t.private
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	*list = withEntries(*list, typedEntry{t.cluster(), history, text})
}

// Save writes what was added. It may wait for another kwhere.
func (t *Typed) Save() error {
	t.saving.Lock()
	defer t.saving.Unlock()
	t.mu.Lock()
	added := slices.Clone(t.unsaved)
	t.mu.Unlock()
	if len(added) == 0 {
		return nil
	}
	if err := t.file.Update(func(stored *[]typedEntry) { *stored = withEntries(*stored, added...) }); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsaved = slices.DeleteFunc(t.unsaved, func(entry typedEntry) bool { return slices.Contains(added, entry) })
	return nil
}

// Forget drops what is only in memory. [Folder.ClearHistory] deletes the rest.
func (t *Typed) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsaved, t.private = nil, nil
}

// withEntries keeps only the newest of equal entries, and stays within the bounds.
func withEntries(entries []typedEntry, added ...typedEntry) (kept []typedEntry) {
	seen, counts := map[typedEntry]bool{}, map[[3]string]int{}
	for _, entry := range slices.Backward(slices.Concat(entries, added)) {
		history := [3]string{entry.Name, entry.ID, entry.History}
		if !seen[entry] && counts[history] < maxInHistory && len(kept) < maxTyped {
			seen[entry] = true
			counts[history]++
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
