package kit

// Topics are the topics that are marked, or those of a fold under the cursor.
type Topics []string

// SomeTopics is a [Topic] or [Topics], for a link that takes any number. Marks win over the cursor.
type SomeTopics interface{ TopicNames() []string }

// TopicNames implements [SomeTopics].
func (t Topic) TopicNames() []string { return []string{t.Name} }

// TopicNames implements [SomeTopics].
func (t Topics) TopicNames() []string { return t }
