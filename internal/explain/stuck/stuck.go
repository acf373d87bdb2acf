// Package stuck says what is odd about the record at a group's commit, or about its next neighbours.
// Odd is what none of the records before the commit had: the group got past those.
package stuck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	// lookBack is how many offsets before the commit are the measure.
	lookBack = 1000
	// neighbours is the default max.poll.records: a consumer commits after a whole poll, so any of these may have failed.
	neighbours = 500
	// maxAhead and maxAheadBytes bound the search for like records.
	maxAhead, maxAheadBytes = 100_000, 64 << 20
	maxFindings             = 20
)

// Finding is a record, and what is odd about it.
type Finding struct {
	*records.Row
	// Oddities come the gravest first. Only the record at the commit may have none.
	Oddities []Oddity
	// Before counts the records between the commit and this one.
	Before int
	// Like counts, for each oddity, the later records that have it too.
	Like []int64
}

// Report is the diagnosis of one partition.
type Report struct {
	kafka.TopicPartition
	Commit, Start, End int64
	// Findings are the first record from the commit on, and then the first record with each further oddity.
	Findings []Finding
	// Compared counts the records before the commit, and Examined those from it on, up to the last neighbour.
	Compared, Examined int
	// SearchedTo is the offset up to which like records were counted.
	SearchedTo int64
	// Unread says what the diagnosis lacks.
	Unread error
	// opaque says that values could not be looked into.
	opaque bool
}

// diagnosis takes one partition's records in order.
type diagnosis struct {
	Report
	baseline *baseline
	// counts has the records ahead with each oddity that a finding has. A finding's Like starts with the count up to itself.
	counts     map[string]int64
	aheadBytes int
	undecoded  error
}

var errEnough = errors.New("enough was read")

// OfGroup is [Diagnose] at a group's present commit.
func OfGroup(ctx context.Context, c *cluster.Cluster, decoder *serde.Decoder, key cluster.GroupKey, p kafka.TopicPartition,
) (Report, error) {
	group, err := c.Group(ctx, key)
	commit, committed := group.Commits[p]
	if !committed {
		return Report{}, cmp.Or(err, fmt.Errorf("group %s has no commit in %s", key.Name, p))
	}
	return Diagnose(ctx, c.Kafka, decoder, p, commit)
}

// Diagnose reads around a commit. It fails if the partition cannot be read at all.
func Diagnose(ctx context.Context, client *kafka.Client, decoder *serde.Decoder, p kafka.TopicPartition, commit int64) (Report, error) {
	// Most consumers read uncommitted records, and the brokers do not know which do.
	scan := &records.Scan{Source: records.Brokers(client, p.Topic, p.Partition), Options: kafka.ReadOptions{Uncommitted: true}}
	whole, err := scan.LookUp(ctx, records.Span{
		From: when.Position{Kind: when.Offset, Offset: max(commit-lookBack, 0)}, To: when.Position{Kind: when.Latest},
	})
	if err != nil || len(whole.Ranges) == 0 {
		return Report{}, cmp.Or(err, whole.Missing, kafka.ErrNotFound)
	}
	d := &diagnosis{baseline: newBaseline(), counts: map[string]int64{}}
	d.Report = Report{TopicPartition: p, Commit: commit, Start: whole.Ranges[0].From, End: whole.Ranges[0].To}
	if commit < d.Start || commit >= d.End {
		return d.Report, nil
	}
	browser := records.Browser{Decoder: decoder}
	err = scan.Run(ctx, func() records.Sink {
		return records.SinkFunc(func(r *records.Record) error { return d.add(browser.Keep(ctx, r)) })
	})
	switch {
	case errors.Is(err, errEnough):
		d.Unread = scan.Coverage.Failures()
	case err != nil:
		return Report{}, err
	default:
		d.Unread, d.SearchedTo = scan.Coverage.Verdict().Err(), max(d.SearchedTo, d.End)
	}
	if len(d.Findings) == 0 && d.Unread != nil {
		return Report{}, d.Unread
	}
	d.Unread, d.Compared = errors.Join(d.Unread, d.undecoded), d.baseline.count
	for _, f := range d.Findings {
		for i, o := range f.Oddities {
			f.Like[i] = d.counts[o.id()] - f.Like[i]
		}
	}
	return d.Report, nil
}

func (d *diagnosis) add(r *records.Row) error {
	if err := cmp.Or(r.DecodedValue.Err, r.DecodedKey.Err); errors.Is(err, registry.ErrUnavailable) {
		d.undecoded = err
	}
	if r.Offset < d.Commit {
		if r.Batch.Outcome != record.Aborted { // the group may never have got it
			d.baseline.add(r)
		}
		return nil
	}
	near := d.Examined < neighbours
	if !near && (len(d.counts) == 0 || r.Offset-d.Commit >= maxAhead || d.aheadBytes >= maxAheadBytes) {
		return errEnough
	}
	odd := d.baseline.judge(r)
	isNew := slices.ContainsFunc(odd, func(o Oddity) bool { return d.counts[o.id()] == 0 })
	listed := near && (d.Examined == 0 || isNew && len(d.Findings) < maxFindings)
	like := make([]int64, len(odd))
	for i, o := range odd {
		if listed || d.counts[o.id()] > 0 {
			d.counts[o.id()]++
		}
		like[i] = d.counts[o.id()]
	}
	if listed {
		d.Findings = append(d.Findings, Finding{r, odd, d.Examined, like})
	}
	if near {
		d.Examined++
		d.opaque = d.opaque || r.DecodedValue.Kind == serde.Binary
	}
	d.SearchedTo, d.aheadBytes = r.Offset+1, d.aheadBytes+len(r.Key)+len(r.Value)
	return nil
}

// Suspect is the first record with an oddity.
func (r Report) Suspect() (Finding, bool) {
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return len(f.Oddities) > 0 })
	if i < 0 {
		return Finding{}, false
	}
	return r.Findings[i], true
}

// Verdict is the conclusion in a sentence or two.
func (r Report) Verdict() evidence.Line {
	suspect, found := r.Suspect()
	line := evidence.Line{}
	switch {
	case r.Commit < r.Start:
		line.Text = fmt.Sprintf("The record at the commit, offset %d, has expired: the partition starts at %d.", r.Commit, r.Start)
	case r.Commit > r.End:
		line.Text = fmt.Sprintf("The commit, offset %d, lies past the partition's end, %d.", r.Commit, r.End)
	case len(r.Findings) == 0:
		line.Text = fmt.Sprintf("No record waits at or after the commit, offset %d.", r.Commit)
	case found:
		where := "at the commit"
		if suspect.Before > 0 {
			where = human.Plural(suspect.Before, "record") + " after the commit"
		}
		line.Text = fmt.Sprintf("Offset %d, %s, is odd: %s.", suspect.Offset, where, suspect.Oddities[0].Detail)
		line.Tone = evidence.Warning
	case r.Unread != nil:
		line.Text = "Nothing is odd in what could be read."
	case r.Compared < minFew:
		line.Text = fmt.Sprintf("Nothing is broken in the %s from the commit on, and too few lie before it to compare with.",
			human.Plural(r.Examined, "record"))
	default:
		line.Text = fmt.Sprintf("Nothing is odd about the %s from the commit on, compared with the %s before. "+
			"The consumer's log may say what holds it up.", human.Plural(r.Examined, "record"), human.Count(r.Compared))
	}
	return line
}

// Ahead says how many later records share a finding's gravest oddity, and how far that was looked for.
func (r Report) Ahead(f Finding) string {
	if len(f.Oddities) == 0 {
		return ""
	}
	count := "No other like it"
	if f.Like[0] > 0 {
		count = human.Count(f.Like[0]) + " more like it"
	}
	switch {
	case r.Unread != nil:
		return count + " in what could be read ahead."
	case r.SearchedTo < r.End:
		return fmt.Sprintf("%s before offset %d; the %s from there on were not read.",
			count, r.SearchedTo, human.Plural(r.End-r.SearchedTo, "offset"))
	}
	return fmt.Sprintf("%s up to the partition's end, offset %d.", count, r.SearchedTo)
}

// Notes are what else a reader should know.
func (r Report) Notes() (notes []string) {
	if len(r.Findings) == 0 {
		return nil
	}
	first := r.Findings[0]
	if first.Offset > r.Commit && r.Unread == nil {
		notes = append(notes, fmt.Sprintf("The commit, offset %d, is a transaction's marker or was compacted away: the next record is %d.",
			r.Commit, first.Offset))
	}
	for _, f := range r.Findings {
		if f.Batch.Outcome == record.Aborted {
			notes = append(notes,
				fmt.Sprintf("Offset %d was aborted: only a read_uncommitted consumer gets it, as Java's is by default.", f.Offset))
		}
	}
	if first.Batch.Undecided() {
		notes = append(notes,
			fmt.Sprintf("Offset %d is in an open transaction, for whose end a read_committed consumer waits.", first.Offset))
	}
	if r.opaque {
		notes = append(notes, "The fields of binary values were not compared: that takes their format or a registry.")
	}
	return notes
}
