package records

import (
	"slices"
	"time"

	"kwhere/internal/config/userstate"
)

// A history has at most maxSearches, and none with more than maxSearchSize bytes, which would be a pasted value.
const maxSearches, maxSearchSize = 100, 4096

// PastSearch is an entry in the history of searches.
type PastSearch struct {
	Query
	// At is when it was last run, in Unix milliseconds.
	At int64 `json:"at"`
}

// Searches is a history, the newest first.
type Searches []PastSearch

// SearchHistory is the file that keeps the searches of all clusters.
func SearchHistory(folder userstate.Folder) userstate.File[Searches] {
	return userstate.NewHistory[Searches](folder, "searches", 1)
}

// With returns the history with a query at its head, and nowhere else.
func (s Searches) With(q Query, at time.Time) Searches {
	if len(q.Text)+len(q.Key)+len(q.Where) > maxSearchSize {
		return s
	}
	others := slices.DeleteFunc(slices.Clone(s), func(past PastSearch) bool { return past.Query == q })
	return append(Searches{{q, at.UnixMilli()}}, others[:min(len(others), maxSearches-1)]...)
}
