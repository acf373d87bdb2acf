package columns

import (
	"fmt"
	"slices"
	"sync"

	"kwhere/internal/config/userstate"
)

// Max is how many columns a topic may have.
const Max = 12

const fileVersion = 1

// stored has an entry for each topic that has columns.
type stored []storedTopic

type storedTopic struct {
	userstate.Cluster
	Topic   string   `json:"topic"`
	Columns []Column `json:"columns"`
}

// Store has the columns of one cluster's topics. It is safe for concurrent use.
type Store struct {
	file    userstate.File[stored]
	cluster userstate.Cluster

	mu      sync.Mutex
	byTopic map[string][]Column
}

// Open reads what is remembered for a cluster. Even with an error the store works, until the program ends.
func Open(folder userstate.Folder, cluster userstate.Cluster) (*Store, error) {
	s := &Store{file: userstate.NewFile[stored](folder, "columns", fileVersion), cluster: cluster, byTopic: map[string][]Column{}}
	all, err := s.file.Read()
	for _, entry := range all {
		if entry.Cluster == cluster {
			s.byTopic[entry.Topic] = entry.Columns
		}
	}
	return s, err
}

// Of returns the columns of some topics, each once.
func (s *Store) Of(topics ...string) (columns []Column) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		for _, c := range s.byTopic[topic] {
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// Set replaces a topic's columns, in memory only.
func (s *Store) Set(topic string, columns []Column) error {
	if len(columns) > Max {
		return fmt.Errorf("a topic may have %d columns: remove one first", Max)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byTopic[topic] = columns
	return nil
}

// Save writes a topic's columns as they are by then, and leaves what other kwheres have saved for other topics.
func (s *Store) Save(topic string) error {
	return s.file.Update(func(all *stored) {
		*all = slices.DeleteFunc(*all, func(entry storedTopic) bool { return entry.Cluster == s.cluster && entry.Topic == topic })
		if columns := s.Of(topic); len(columns) > 0 {
			*all = append(*all, storedTopic{s.cluster, topic, columns})
		}
	})
}
