package console

import "math"

// Endless is the number of records of a stream that runs until it is stopped.
const Endless = math.MaxInt

// largeBurst is the number of records from which every burst needs consent.
const largeBurst = 1000

// Consent decides which sends the user must confirm first. The zero value has been given none.
type Consent struct {
	topics map[string]bool
}

// Needed reports true for any send with doubts. Outside the demo, whose cluster is thrown away,
// it also does for the first send to a topic and for a large burst.
func (c *Consent) Needed(topic string, records int, doubts []string, demo bool) bool {
	if len(doubts) > 0 {
		return true
	}
	return !demo && (!c.topics[topic] || records >= largeBurst)
}

// Give notes that the user has confirmed a send to a topic.
func (c *Consent) Give(topic string) {
	if c.topics == nil {
		c.topics = map[string]bool{}
	}
	c.topics[topic] = true
}
