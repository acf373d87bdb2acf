package console

import (
	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
)

// CheckQueue holds one topic's sends back, in their order, while the [Target] that one of them needs is read.
// It belongs to one goroutine. The zero value is ready.
type CheckQueue struct {
	target  *Target
	waiting []func()
}

// Add calls send with the record's doubts: at once, unless the record or one before it waits for the target.
// If it reports true, the caller must read the target and pass it to [CheckQueue.SetTarget].
func (q *CheckQueue) Add(r producer.Record, kind partitioner.Kind, send func(doubts []string)) (readTarget bool) {
	run := func() {
		var doubts []string
		if q.target != nil {
			doubts = q.target.Doubts(r, kind)
		}
		send(doubts)
	}
	if len(q.waiting) == 0 && (q.target != nil || !needsTarget(r)) {
		run()
		return false
	}
	q.waiting = append(q.waiting, run)
	return len(q.waiting) == 1
}

// SetTarget releases the sends that wait.
func (q *CheckQueue) SetTarget(target Target) {
	waiting := q.waiting
	q.target, q.waiting = &target, nil
	for _, run := range waiting {
		run()
	}
}

// ForgetTarget has the target read again for the next record that needs it.
func (q *CheckQueue) ForgetTarget() { q.target = nil }
