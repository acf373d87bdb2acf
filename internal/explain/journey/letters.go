package journey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/deadletter"
	"kwhere/internal/text/stacktrace"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// names reports that the dead-letter headers give the place of a record, and that nothing speaks against it.
func (e *entry) names(source *entry) bool {
	linked, _ := e.confirms(source)
	return linked
}

// confirms compares a dead letter with the record at the place that its headers give. They name no cluster and no topic id,
// so they may be about another cluster's record, or one of an earlier topic with that name. Only the content can tell.
func (e *entry) confirms(source *entry) (linked, certain bool) {
	const producersClocks = 1_000
	f := e.failure
	if f == nil || e.site != source.site || e.is(source) || originOf(f) != (Place{"", source.TopicPartition, source.offset}) {
		return false, false
	}
	stamped := f.Timestamp >= 0
	switch {
	case stamped && f.Timestamp != source.timestamp, !stamped && e.timestamp < source.timestamp-producersClocks:
		return false, false
	case !e.hasKey && !e.hasValue: // a share group can leave the content out
		return true, stamped
	case e.sameContent(source):
		return true, true
	case e.sameKey(source), e.sameValue(source):
		return true, stamped
	}
	return stamped || e.timestamp == source.timestamp && e.hasKey == source.hasKey && e.key == source.key, false
}

func originOf(f *deadletter.Failure) Place {
	return Place{TopicPartition: kafka.TopicPartition{Topic: f.Topic, Partition: f.Partition}, Offset: f.Offset}
}

// retries reports a later attempt at the same record. Spring's retry topics all name the record that failed first.
func (e *entry) retries(earlier *entry) bool {
	f, before := e.failure, earlier.failure
	return f != nil && before != nil && originOf(f) == originOf(before) && f.Group == before.Group &&
		retryName.MatchString(earlier.Topic) && !e.is(earlier) && e.timestamp >= earlier.timestamp && e.key == earlier.key &&
		(e.TopicPartition != earlier.TopicPartition || e.offset > earlier.offset)
}

// letterLink describes the step between a dead letter and its source. to is the end that the step leads to.
func letterLink(to, letter, source *entry) link {
	s, f := letter.site, letter.failure
	l := link{to: to, Step: Step{Link: ByDeadLetter, Evidence: "dead-letter headers"}}
	_, l.Certain = letter.confirms(source)
	l.Detail = fmt.Sprintf("The headers of %s name %s", f.Writer, originOf(f))
	switch {
	case l.Certain:
		l.Detail += ", and the two records agree."
	case letter.retries(source):
		l.Detail += ", as do those of the attempt before."
	default:
		l.Detail += ", but the content differs, so they may mean a record of another cluster, or of an earlier topic with that name."
	}
	switch readers := s.readers[source.Topic]; {
	case f.Connector != "":
		l.Via = Via{s.via(f.Group).Group, f.Connector}
	case len(readers) == 1 && (f.Group == "" || letter.retries(source)):
		l.Via = viaOf(readers[0])
	case f.Group != "":
		l.Via = s.via(f.Group)
	}
	return l
}

// lettersOf returns the dead letters of r among the findings. Those of deferred may rather follow from one of the first.
func (w *Walker) lettersOf(r *entry, readers []*reader, found findings) (direct, deferred []link) {
	var letters []*entry
	for _, topic := range slices.Sorted(maps.Keys(found.entries)) {
		letters = append(letters, keep(found.entries[topic], func(e *entry) bool {
			return !w.visited[e.place()] && (e.names(r) || e.retries(r))
		})...)
	}
	slices.SortStableFunc(letters, func(a, b *entry) int { return cmp.Compare(a.timestamp, b.timestamp) })
	streams := keep(readers, isStreams)
	for i, e := range letters {
		l := letterLink(e, e, r)
		if l.Via == (Via{}) && e.failure.Writer == deadletter.Streams && len(streams) == 1 {
			l.Via = streams[0].via
		}
		// Whoever reads a dead letter may pass its headers on: a mirror, a retry, or an application that repairs it.
		passedOn := slices.ContainsFunc(letters[:i], e.retries) || slices.ContainsFunc(letters, func(other *entry) bool {
			return other.Topic != e.Topic && *other.failure == *e.failure && (isCopyName(e.Topic, other.Topic) ||
				deadLetterName.MatchString(other.Topic) && !deadLetterName.MatchString(e.Topic))
		})
		if passedOn {
			l.Certain = false
			deferred = append(deferred, l)
		} else {
			direct = append(direct, l)
		}
	}
	return direct, deferred
}

// sourceOfLetter returns the link back to the record that a dead letter names, or the verdict on why there is none.
func sourceOfLetter(ctx context.Context, letter *entry) ([]link, Step) {
	s, named := letter.site, originOf(letter.failure)
	verdict := Step{Outcome: Unknown, Link: ByDeadLetter, Evidence: "its headers name " + named.String()}
	if _, exists := s.topology.Partition(named.TopicPartition); !exists || named.Offset < 0 {
		verdict.Evidence += ", which is not here"
		verdict.Detail = "The partition is on another cluster, or was deleted, or this login may not see it."
		return nil, verdict
	}
	source, err := s.entryAt(ctx, named.TopicPartition, named.Offset)
	switch {
	case err != nil:
		s.fail(err)
		verdict.Evidence, verdict.Detail = verdict.Evidence+", which was not read", err.Error()
	case source == nil:
		verdict.Evidence += ", which has no record"
		verdict.Detail = "The record has been deleted, or the headers are about another cluster."
	case !letter.names(source):
		verdict.Evidence += ", which is another record"
		verdict.Detail = "The headers are about another cluster, or about an earlier topic with that name."
	default:
		return []link{letterLink(source, letter, source)}, Step{}
	}
	return nil, verdict
}

// errorOf is a dead letter's error in one line: its root cause if it has a stack trace.
func errorOf(r *record.Record) string {
	f, _ := deadletter.Latest(r.Headers)
	if cause, ok := stacktrace.RootCause(f.StackTrace); ok {
		return cause.String()
	}
	class := cmp.Or(f.Cause, f.Exception)
	class = class[strings.LastIndexByte(class, '.')+1:]
	message, _, _ := strings.Cut(f.Message, "\n")
	if class == "" || message == "" {
		return class + message
	}
	return class + ": " + message
}
