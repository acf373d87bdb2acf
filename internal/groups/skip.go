package groups

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/config/atomicfile"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/textfile"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// maxSkipped bounds the records that one skip saves.
const maxSkipped = 1000

// SkipTarget says what a group is to skip.
type SkipTarget struct {
	kafka.TopicPartition
	// Through, if set, is the offset of the last record to skip. Otherwise that is the first committed one from the commit on.
	Through *int64
	// File is where the records are saved. By default it is named after them, in the working directory.
	File string
}

// Skip plans to save the record at a group's commit, and then to move the commit past it.
func Skip(ctx context.Context, c *cluster.Cluster, name string, target SkipTarget) (*Plan, error) {
	group, err := inactiveGroup(ctx, c, name)
	switch {
	case group.Type == kafka.ShareGroup:
		return nil, fmt.Errorf("group %s is a share group, which has no commits, and gives a record up after its delivery limit", name)
	case len(group.Members) > 0 && group.Type != cluster.OldGroup:
		return nil, runningError(group.Group)
	case err != nil:
		return nil, err
	}
	r := &reset{Plan: &Plan{Plan: change.New(c, "Skip")}, c: c, group: name, old: group.Commits}
	topic, _, err := c.LiveTopic(ctx, target.Topic)
	if err != nil {
		return nil, err
	}
	if err := r.Add(topic, []int32{target.Partition}); err != nil {
		return nil, err
	}
	if err := r.ReadBounds(ctx, c); err != nil {
		return nil, err
	}
	if err := r.checkSkippable(target); err != nil {
		return nil, err
	}
	found, err := readSkipped(ctx, c.Kafka, target, r.old[target.TopicPartition])
	if err != nil {
		return nil, err
	}
	path, err := textfile.TypedPath(cmp.Or(target.File, "skipped-"+found.fileName))
	if err != nil {
		return nil, change.InputErrorf("%w", err)
	}
	if err := checkFree(path, found.lines); err != nil {
		return nil, err
	}
	r.Title = fmt.Sprintf("Skip %s offset %d for group %s", target.TopicPartition, found.last, name)
	if _, err := r.finish(ctx, kafka.Offsets{target.TopicPartition: found.last + 1}); err != nil {
		return nil, err
	}
	if r.Commits[0].New != found.last+1 {
		return nil, fmt.Errorf("%s has changed while it was read: try again", target.TopicPartition)
	}
	r.warnOfSkipped(found, path)
	r.setApply(func(ctx context.Context) (string, error) { return r.saveAndWrite(ctx, found, path) })
	return r.Plan, nil
}

func runningError(g kafka.Group) error {
	var members []string
	for _, m := range g.Members {
		members = append(members, cluster.MemberName(m)+" at "+m.Host)
	}
	return fmt.Errorf("group %s is running, and Kafka takes its commits only from its members. Stop all its consumers (%s), "+
		"wait until the group is Empty, skip the record, and start them again. A consumer that is killed, or has a "+
		"group.instance.id, stays a member for its session.timeout.ms", g.Name, change.Some(members))
}

func (r *reset) checkSkippable(target SkipTarget) error {
	p := target.TopicPartition
	switch commit, committed := r.old[p]; {
	case !committed:
		return fmt.Errorf("group %s has no commit in %s: 'kwhere groups reset' gives it one", r.group, p)
	case target.Through != nil && *target.Through < commit:
		return fmt.Errorf("group %s has moved past offset %d of %s, to %d, so nothing was changed", r.group, *target.Through, p, commit)
	case commit < r.Start[p]:
		return fmt.Errorf("the record at the commit, offset %d, has expired, and %s starts at %d: "+
			"'kwhere groups reset' moves the group there", commit, p, r.Start[p])
	case commit >= r.End[p]:
		return fmt.Errorf("there is nothing to skip: group %s is at offset %d, and %s ends at %d", r.group, commit, p, r.End[p])
	}
	return nil
}

// skipped is what lies between a commit and the next one.
type skipped struct {
	lines          []byte
	fileName       string
	last           int64
	saved, aborted int
}

var errSkipFound = errors.New("the last record to skip was found")

// readSkipped reads uncommitted records too, since the brokers do not know whether a group's consumers get them.
func readSkipped(ctx context.Context, client *kafka.Client, target SkipTarget, commit int64) (found skipped, err error) {
	scan := &records.Scan{Source: records.Brokers(client, target.Topic, target.Partition), Options: kafka.ReadOptions{Uncommitted: true}}
	span := records.Span{From: when.Position{Kind: when.Offset, Offset: commit}, To: when.Position{Kind: when.Latest}}
	if target.Through != nil {
		span.To = when.Position{Kind: when.Offset, Offset: *target.Through + 1}
	}
	if _, err := scan.LookUp(ctx, span); err != nil {
		return found, err
	}
	if ranges := scan.Bounds.Ranges; len(ranges) == 1 && ranges[0].From > commit {
		return found, fmt.Errorf("the record at the commit, offset %d, has just expired", commit)
	}
	err = scan.Run(ctx, func() records.Sink {
		return records.SinkFunc(func(r *records.Record) error {
			if unread := scan.Coverage.Failures(); unread != nil { // what could not be read cannot be saved
				return unread
			}
			return found.add(r, target.Through)
		})
	})
	if errors.Is(err, errSkipFound) {
		return found, nil
	}
	if err := cmp.Or(err, scan.Coverage.Verdict().Err()); err != nil {
		return found, fmt.Errorf("nothing was skipped: %w", err)
	}
	if target.Through != nil {
		return found, fmt.Errorf("offset %d of %s holds no record", *target.Through, target.TopicPartition)
	}
	return found, fmt.Errorf("there is nothing to skip: from offset %d on, %s has no committed record", commit, target.TopicPartition)
}

func (s *skipped) add(r *records.Record, through *int64) error {
	named := through != nil && r.Offset == *through
	switch {
	case named:
	case r.Batch.Outcome == record.Aborted:
		s.aborted++
		return nil
	case through == nil && r.Batch.Undecided():
		return fmt.Errorf("offset %d belongs to a transaction that is still open, for which a read_committed consumer only waits: "+
			"'kwhere transactions' shows it", r.Offset)
	}
	s.saved++
	if s.saved > maxSkipped {
		return fmt.Errorf("one skip takes at most %s records: 'kwhere groups reset' moves further", human.Count(maxSkipped))
	}
	s.lines, s.last, s.fileName = append(append(s.lines, r.JSON()...), '\n'), r.Offset, r.FileName()
	if named || through == nil {
		return errSkipFound
	}
	return nil
}

func (r *reset) warnOfSkipped(found skipped, path string) {
	r.Warnf("First, %s will be saved to %s.", human.Plural(found.saved, "record"), path)
	if found.saved > 1 {
		r.Warnf("That includes %s before offset %d, which the group may not have processed.",
			human.Plural(found.saved-1, "record"), found.last)
	}
	if found.aborted > 0 {
		r.Warnf("Passed over and not saved: %s, which only a read_uncommitted consumer gets.",
			human.Plural(found.aborted, "aborted record"))
	}
}

// checkFree accepts a file with the same content, which an attempt that failed later has left.
func checkFree(path string, content []byte) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the record cannot be saved, so nothing was changed: %w", err)
	}
	if info.Mode().IsRegular() && info.Size() == int64(len(content)) {
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			return nil
		}
	}
	return fmt.Errorf("%s exists, so nothing was changed: save the record under another name", path)
}

func (r *reset) saveAndWrite(ctx context.Context, found skipped, path string) (string, error) {
	if err := checkCommitsUnchanged(ctx, r.c, r.group, r.old); err != nil {
		return "", err
	}
	if err := checkFree(path, found.lines); err != nil {
		return "", err
	}
	if err := atomicfile.ReplaceDurably(path, found.lines); err != nil {
		return "", fmt.Errorf("%w; the commit was not moved", err)
	}
	if _, err := r.write(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("Saved %s to %s, and moved the commit of group %s to offset %d. Its consumers can be started again.",
		human.Plural(found.saved, "record"), path, r.group, found.last+1), nil
}
