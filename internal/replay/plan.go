package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/console/topicrules"
	"kwhere/internal/diff"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// maxPreviewed is how many edited records a plan shows, and maxChanges how many changes of each.
const maxPreviewed, maxChanges = 3, 6

type previewed struct {
	batch         records.Batch
	before, after record.Record
	decoder       *serde.Decoder
}

// Plan routes the records that were added, and finds out which of them an earlier replay has sent.
func (r *Replay) Plan(ctx context.Context) (*change.Plan, error) {
	slices.SortStableFunc(r.items, func(a, b *item) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.FromOffset, b.FromOffset)) })
	if err := r.route(ctx); err != nil {
		return nil, err
	}
	if n := len(r.items); n > 0 && r.Count(LeftOut) == n {
		return nil, fmt.Errorf("no record can be replayed. %s: %s", r.items[0].Place(), r.items[0].Err.Error())
	}
	if err := r.recall(ctx); err != nil {
		return nil, err
	}
	plan := change.New(r.cluster, "Replay %s", human.Plural(r.Count(Planned), "record"))
	r.warnOfRecords()
	plan.Warnings = r.warnings
	switch {
	case len(r.items) == 0:
		plan.Needless = "There is no record to replay."
	case r.Count(Planned) == 0 && !r.resumes():
		plan.Needless = "There is nothing left to send."
	default:
		r.addSteps(ctx, plan)
		plan.Destructive = true
		plan.SetApply(r.apply)
	}
	return plan, ctx.Err()
}

func (r *Replay) resumes() bool {
	return slices.ContainsFunc(r.parts, func(p part) bool {
		return slices.ContainsFunc(p.items, func(it *item) bool { return p.sent[it.id] })
	})
}

// route gives each record its partition now, since a round must say where to look for it.
func (r *Replay) route(ctx context.Context) error {
	if into := r.options.Into; into != "" {
		topic, _, err := r.cluster.LiveTopic(ctx, into)
		if err != nil {
			return err
		}
		r.topics[into] = topic
	}
	rules, compacted := map[string]topicrules.Rules{}, []string(nil)
	for _, it := range r.items {
		if it.Status != Planned {
			continue
		}
		topic, err := r.topic(ctx, it.To.Topic)
		if err != nil {
			return err
		}
		if _, loaded := rules[topic.Name]; !loaded && topic.Err == nil {
			rules[topic.Name] = topicrules.Load(ctx, r.cluster.Kafka, topic.Name)
			if rules[topic.Name].Compacted && rules[topic.Name].Err == nil {
				compacted = append(compacted, topic.Name)
			}
		}
		if err := refusal(it, topic, rules[topic.Name]); err != nil {
			it.Status, it.Err = LeftOut, err
			continue
		}
		if it.To.Partition < 0 {
			it.To.Partition = r.partitionFor(ctx, it, len(topic.Partitions))
		}
		// What was sent to an earlier topic of the name has gone with it.
		it.id = hash([]byte(it.id), []byte(topic.ID+"/"))
	}
	if len(compacted) > 0 {
		r.warnf("Compacted, so a replayed record replaces any newer one of its key: %s.", change.Some(compacted))
	}
	return nil
}

// topic fails only if the answer may be another next time. Otherwise the topic's Err says why it cannot be used.
func (r *Replay) topic(ctx context.Context, name string) (kafka.Topic, error) {
	if topic, known := r.topics[name]; known {
		return topic, nil
	}
	topic, err := r.cluster.Kafka.Topic(ctx, name)
	if err != nil && !records.IsPermanent(err) {
		return topic, err
	}
	topic.Name, topic.Err = name, err
	r.topics[name] = topic
	return topic, nil
}

func refusal(it *item, topic kafka.Topic, rules topicrules.Rules) error {
	switch {
	case topic.Err != nil:
		return topic.Err
	case topic.Internal:
		return fmt.Errorf("%s is one of Kafka's own topics", topic.Name)
	case int(it.To.Partition) >= len(topic.Partitions) || len(topic.Partitions) == 0:
		return fmt.Errorf("%s has no partition %d", topic.Name, max(it.To.Partition, 0))
	case rules.Err == nil && rules.Compacted && it.record.Key == nil:
		return errors.New(topic.Name + " is compacted, and takes no record without a key")
	}
	return nil
}

// partitionFor keeps an ordinary record's partition among as many, as a copy does. A dead letter's says nothing about
// its key. Keyless records of one partition stay together, and so in order.
func (r *Replay) partitionFor(ctx context.Context, it *item, count int) int32 {
	from := max(it.From.Partition, 0)
	if !it.keyChanged && (!it.isLetter || it.From.Topic == it.To.Topic) {
		if source, _ := r.topic(ctx, it.From.Topic); len(source.Partitions) == count {
			return from % int32(count)
		}
	}
	if it.record.Key != nil {
		if choice, ok := r.config.Partitioner.ByKey(it.record.Key, count); ok {
			return choice.Partition
		}
	}
	return from % int32(count)
}

func (r *Replay) recipe() string {
	return hash(fmt.Appendf(nil, "%t %s", r.options.KeepHeaders, strings.TrimSpace(r.options.Edit)))
}

// recall marks what was sent before: by an unfinished replay in any form, or by a finished one in the same.
func (r *Replay) recall(ctx context.Context) error {
	brokers, err := r.cluster.Kafka.Brokers(ctx)
	if err != nil {
		return err
	}
	byTopic := map[string][]*item{}
	for _, it := range r.items {
		if it.Status == Planned {
			byTopic[it.From.Topic] = append(byTopic[it.From.Topic], it)
		}
	}
	var resumed, repeated, twice int
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		h := heading{Cluster: cmp.Or(brokers.ClusterID, r.cluster.Settings.Name), Topic: topic, Into: r.options.Into}
		p, err := r.loadSettled(ctx, h)
		if err != nil {
			return err
		}
		r.parts = append(r.parts, part{p, byTopic[topic]})
		sent, finished, err := r.sentBefore(ctx, p, byTopic[topic])
		if err != nil {
			return err
		}
		for _, it := range byTopic[topic] {
			switch alike, before := finished[it.id]; {
			case sent[it.id]:
				it.Status = AlreadySent
				resumed++
			case alike && !r.options.Again:
				it.Status = AlreadySent
				repeated++
			case before:
				twice++
			}
			if offset, found := r.found[it.id]; found {
				it.Offset = offset
			}
		}
	}
	if resumed > 0 {
		r.warnf("This goes on with an interrupted replay, which has sent %s of these.", human.Count(resumed))
	}
	if repeated > 0 {
		r.warnf("Replayed in the same way before, and sent again only if you ask for that: %s.", human.Plural(repeated, "record"))
	}
	if twice > 0 {
		r.warnf("Replayed before, and now sent once more: %s.", human.Plural(twice, "record"))
	}
	return nil
}

func (r *Replay) loadSettled(ctx context.Context, h heading) (*progress, error) {
	p, err := loadProgress(r.cluster.Settings.State, h)
	if err != nil {
		return nil, err
	}
	return p, r.settle(ctx, p)
}

// sentBefore returns what unfinished replays have sent, and [progress.finishedWith]. A dead letter reaches its own topic
// whether or not that is named, and each way has its own file.
func (r *Replay) sentBefore(ctx context.Context, p *progress, items []*item) (sent, finished map[string]bool, _ error) {
	otherWays := map[string][]string{}
	for _, it := range items {
		switch {
		case r.options.Into == "":
			otherWays[it.To.Topic] = append(otherWays[it.To.Topic], it.id)
		case it.goesHome:
			otherWays[""] = append(otherWays[""], it.id)
		}
	}
	sent, finished = maps.Clone(p.sent), p.finishedWith(r.recipe())
	for _, into := range slices.Sorted(maps.Keys(otherWays)) {
		other, err := r.loadSettled(ctx, heading{Cluster: p.Cluster, Topic: p.Topic, Into: into})
		if err != nil {
			return nil, nil, err
		}
		done := other.finishedWith(r.recipe())
		for _, id := range otherWays[into] {
			sent[id] = sent[id] || other.sent[id]
			if alike, before := done[id]; before {
				finished[id] = finished[id] || alike
			}
		}
	}
	return sent, finished, nil
}

func (r *Replay) warnOfRecords() {
	var reasons []string
	leftOut, rekeyed := map[string][]*item{}, 0
	for _, it := range r.items {
		if it.keyChanged && it.isLetter && r.options.Into == "" {
			rekeyed++
		}
		if it.Status != LeftOut {
			continue
		}
		reason := it.Err.Error()
		if leftOut[reason] == nil {
			reasons = append(reasons, reason)
		}
		leftOut[reason] = append(leftOut[reason], it)
	}
	for _, reason := range reasons[:min(len(reasons), change.MaxNamed)] {
		r.warnf("%s left out, such as %s: %s.", human.Plural(len(leftOut[reason]), "record"), leftOut[reason][0].Place(), reason)
	}
	if len(reasons) > change.MaxNamed {
		r.warnf("More are left out for other reasons: %s in all.", human.Count(r.Count(LeftOut)))
	}
	for _, w := range []struct {
		count int
		text  string
	}{
		{r.deletions, "The edit turns %s into tombstones."},
		{r.revived, "The edit gives a value to tombstones: %s."},
		{rekeyed, "With a new key, and still sent to the partition of the old one: %s."},
		{r.aborted, "Of aborted transactions, and now sent as ordinary ones: %s."},
		{r.undecided, "Of transactions that may never be committed, and now sent as ordinary ones: %s."},
	} {
		if w.count > 0 {
			r.warnf(w.text, human.Plural(w.count, "record"))
		}
	}
	if r.Count(Planned) == 0 {
		return
	}
	if r.options.Edit != "" && r.edited == 0 {
		r.warnf("The edit changes no record.")
	}
	if r.cluster.Settings.State == "" {
		r.warnf("No progress is kept here, so a second replay would send them again.")
	}
	r.warnf("Every group that reads the target gets them, as new records.")
}

func (r *Replay) addSteps(ctx context.Context, plan *change.Plan) {
	type way struct{ from, to string }
	var ways []way
	counts, partitions := map[way]int{}, map[way]map[int32]bool{}
	for _, it := range r.items {
		if it.Status != Planned {
			continue
		}
		w := way{it.From.Topic, it.To.Topic}
		if counts[w] == 0 {
			ways, partitions[w] = append(ways, w), map[int32]bool{}
		}
		counts[w]++
		partitions[w][it.To.Partition] = true
	}
	for _, w := range ways {
		numbers := slices.Sorted(maps.Keys(partitions[w]))
		plan.AddStep(human.Plural(counts[w], "record"), w.from, w.to+", "+evidence.Named("partition", numbers, change.MaxNamed))
	}
	for _, p := range r.preview {
		p.addSteps(ctx, plan)
	}
	if more := r.edited - len(r.preview); more > 0 {
		plan.AddStep(human.Count(more)+" more", "as read", "edited")
	}
}

// addSteps shows what a consumer will decode, and so also what the encoding made of the edit.
func (p previewed) addSteps(ctx context.Context, plan *change.Plan) {
	browser := records.Browser{Decoder: p.decoder}
	before := browser.Keep(ctx, &records.Record{Record: p.before, Batch: &p.batch})
	after := browser.Keep(ctx, &records.Record{Record: p.after, Batch: &p.batch})
	show := func(value []byte) string {
		const width = 60
		if value == nil {
			return change.None
		}
		return serde.Decoded{Kind: serde.JSON, Data: value}.Preview(width)
	}
	place, shown := fmt.Sprintf("offset %d ", p.before.Offset), 0
	for c := range diff.Records(before, after) {
		if shown == maxChanges {
			plan.AddStep(place+"further fields", "as read", "edited")
			break
		}
		plan.AddStep(place+c.Path, show(c.Old), show(c.New))
		shown++
	}
}
