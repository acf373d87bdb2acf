package journey

import (
	"context"
	"slices"
	"strings"

	"kwhere/kafka"
)

// isCopyName reports the name that MirrorMaker 2 gives the copy of a topic: the source cluster's alias, a dot, and the topic.
func isCopyName(name, original string) bool {
	alias, rest, _ := strings.Cut(name, ".")
	return alias != "" && rest == original
}

// runsMirrorMaker reports a topic that MirrorMaker 2 keeps for the alias in a copy's name.
func (s *site) runsMirrorMaker(copyName string) bool {
	alias, _, _ := strings.Cut(copyName, ".")
	return slices.ContainsFunc(s.topology.Topics, func(t kafka.Topic) bool {
		return t.Name == alias+".checkpoints.internal" ||
			strings.HasPrefix(t.Name, "mm2-") && strings.HasSuffix(t.Name, "."+alias+".internal")
	})
}

// mirrorsOf returns the copies of a record or, going back, the record of which it is one. ends has a verdict for each topic
// of another cluster that is named like a copy and has none.
func (w *Walker) mirrorsOf(ctx context.Context, r *entry, back bool) (links []link, ends []Step) {
	for _, s := range w.sites {
		for _, topic := range namesOf(s.topics()) {
			// A mirror may also keep the name. Nothing then tells which is the copy, so it is shown as one.
			sameName := !back && s != r.site && topic == r.Topic
			if !sameName && (back && !isCopyName(r.Topic, topic) || !back && !isCopyName(topic, r.Topic)) {
				continue
			}
			twins, st := s.twinsOf(ctx, r, topic)
			s.fail(st.err)
			for _, twin := range twins {
				links = append(links, mirrorLink(ctx, r, twin, back, len(twins)))
			}
			if len(twins) == 0 && s != r.site && !back {
				ends = append(ends, noCopy(s, topic, st))
			}
		}
	}
	return links, ends
}

func noCopy(s *site, topic string, st stretch) Step {
	switch {
	case st.err != nil:
		return Step{Outcome: Unknown, Link: ByMirror, Evidence: s.qualified(topic) + " was not read", Detail: st.err.Error()}
	case len(st.entries) == 0:
		return Step{Outcome: Waiting, Link: ByMirror, Evidence: "waiting: " + s.qualified(topic) + " has nothing so new"}
	}
	return Step{Outcome: Unknown, Link: ByMirror, Evidence: s.qualified(topic) + " has no copy where it would be"}
}

// twinsOf returns the records with r's content and timestamp in the same partition of a topic.
//
// A mirror keeps the order. So a twin lies as far behind the first record of its time as r does in its own partition.
func (s *site) twinsOf(ctx context.Context, r *entry, topic string) ([]*entry, stretch) {
	which := kafka.TopicPartition{Topic: topic, Partition: r.Partition}
	if _, exists := s.topology.Partition(which); !exists {
		return nil, stretch{}
	}
	first, known := r.site.offsetsAt(ctx, r.timestamp, r.TopicPartition)[r.TopicPartition]
	at := s.offsetsAt(ctx, r.timestamp, which)[which]
	if known {
		at += max(r.offset-first, 0)
	}
	twins := func(st stretch) []*entry {
		return keep(st.entries, func(e *entry) bool { return e.delivered() && e.timestamp == r.timestamp && e.sameContent(r) })
	}
	floor := s.offsetsAt(ctx, r.timestamp, which)[which]
	st := s.aroundOne(ctx, which, min(at, s.log(which).HighWatermark), disorder, func(st stretch) (older, newer bool) {
		none := len(twins(st)) == 0
		// Identical records next to each other must all be seen, or the first would pass for the only one.
		edge := !none && st.entries[len(st.entries)-1].timestamp == r.timestamp
		return st.From > floor, none || edge
	})
	st.entries = st.entries[indexOf(st.entries, floor):]
	return twins(st), st
}

func mirrorLink(ctx context.Context, r, twin *entry, back bool, twins int) link {
	l := link{to: twin, Step: Step{Link: ByMirror, Evidence: "mirror: same partition, timestamp and content"}}
	originals, copied := twins, r
	if !back {
		copied = twin
		same, _ := r.site.twinsOf(ctx, r, r.Topic)
		originals = len(slices.DeleteFunc(same, r.is)) + 1
	}
	switch {
	case originals > 1:
		l.Candidates, l.Detail = originals, "The source partition has several records that are the same in all of that."
	case twin.Topic == r.Topic:
		l.Detail = "The topic has the same name on both clusters, so nothing tells which record is the copy."
	case twin.headSum != r.headSum:
		l.Detail = "The headers differ, which they do not after MirrorMaker 2."
	case twin.sameProducer(r):
		l.Detail = "One producer wrote both, so neither may be a copy."
	case twin.site == r.site && !r.site.runsMirrorMaker(copied.Topic):
		l.Detail = "Both are on one cluster, where no topic shows a MirrorMaker. So an application may have written the record to both."
	default:
		l.Certain, l.Detail = true, "Key, value, headers, timestamp and partition are the same, and one topic is named after the other."
	}
	return l
}
