package live

import (
	"maps"
	"time"

	"kwhere/kafka"
)

// Absence is what is known of a broker that is not alive. The cluster itself forgets its address and rack.
type Absence struct {
	// Broker is as it was last listed. It has only an id if it was down from the first poll on.
	kafka.Broker
	// Noticed is the first poll that missed it.
	Noticed time.Time
	// Witnessed says that a poll shortly before still had it. Otherwise it may have gone long before it was noticed.
	Witnessed bool
}

// trackAbsences is for a state that has been counted.
func (s *State) trackAbsences(last State, now time.Time) {
	const maxGap = 30 * time.Second
	s.polledAt, s.Absences = now, map[int32]Absence{}
	for _, id := range s.Down {
		s.Absences[id] = Absence{Broker: kafka.Broker{ID: id}, Noticed: now}
	}
	maps.Copy(s.Absences, last.Absences)
	for _, broker := range last.Brokers {
		s.Absences[broker.ID] = Absence{broker, now, now.Sub(last.polledAt) < maxGap}
	}
	for _, broker := range s.Brokers {
		delete(s.Absences, broker.ID)
	}
}
