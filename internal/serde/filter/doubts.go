package filter

import (
	"errors"
	"fmt"

	"kwhere/internal/text/human"
	"kwhere/kafka/record"
)

// Doubts counts records that did not match but could not be judged in full.
// While there are any, "no match" does not mean "not there".
type Doubts struct {
	Undecoded      int64 // the key or the value did not decode, so only its raw form was seen
	Failed         int64 // the jq expression failed
	FirstUndecoded error
	FirstFailure   error
}

// Doubts returns the counts so far.
func (f *Filter) Doubts() Doubts {
	if f == nil {
		return Doubts{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.doubts
}

func (f *Filter) doubt(at Origin, r *record.Record, undecoded, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	count, first, cause := &f.doubts.Failed, &f.doubts.FirstFailure, failure
	if undecoded != nil { // the likely cause of a failure too
		count, first, cause = &f.doubts.Undecoded, &f.doubts.FirstUndecoded, undecoded
	}
	*count++
	// Records may be judged out of order.
	if known, ok := errors.AsType[*recordError](*first); !ok || known.partition == at.Partition && r.Offset < known.offset {
		*first = &recordError{at.Topic, at.Partition, r.Offset, cause}
	}
}

type recordError struct {
	topic     string
	partition int32
	offset    int64
	cause     error
}

func (e *recordError) Error() string {
	if e.topic == "" {
		return fmt.Sprintf("offset %d: %v", e.offset, e.cause)
	}
	return fmt.Sprintf("%s-%d offset %d: %v", e.topic, e.partition, e.offset, e.cause)
}

func (e *recordError) Unwrap() error { return e.cause }

// Notes puts the doubts into words, a line for each kind; nil if there are none.
func (d Doubts) Notes() []string {
	var notes []string
	if d.Undecoded > 0 {
		notes = append(notes, fmt.Sprintf("%s did not decode, so only the raw bytes were searched; first at %v",
			human.Plural(d.Undecoded, "record"), d.FirstUndecoded))
	}
	if d.Failed > 0 {
		notes = append(notes, fmt.Sprintf("the jq expression failed on %s, taken as not matching; first at %v",
			human.Plural(d.Failed, "record"), d.FirstFailure))
	}
	return notes
}
