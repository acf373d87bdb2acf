package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/cli/output"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/groups"
	"kwhere/kafka"
)

type watchedOwnerRow struct {
	Time int64 `json:"time" table:"time"`
	ownerRow
}

// watchOwners prints every row once, and then each row again when it changes.
func watchOwners(ctx context.Context, e *env, name string, behind bool) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	named, err := c.GroupsNamed(ctx, name)
	if len(named) == 0 {
		return err
	}
	w := newGroupWatch(ctx, e, c)
	followed := make([]followedOwners, len(named))
	for i, group := range named {
		feeds := w.monitor.NewGroup(group.Key(), rebalance.DefaultScan)
		if !behind {
			feeds.Focus(nil)
		}
		followed[i].feeds = feeds
		w.start(feeds, feeds.RunProgress)
	}
	out := newPrinter[watchedOwnerRow](e)
	return w.run(func() error {
		for i := range followed {
			for _, row := range followed[i].changes(w) {
				if err := out.Print(watchedOwnerRow{time.Now().UnixMilli(), row}); err != nil {
					return err
				}
			}
		}
		if !slices.ContainsFunc(followed, func(f followedOwners) bool { return len(f.printed) > 0 }) && e.format == output.Table {
			return nil // the header waits for rows to take its widths from
		}
		return out.Flush()
	})
}

// followedOwners remembers what was printed of one group.
type followedOwners struct {
	feeds   *groups.Group
	printed map[string]ownerRow
}

// changes returns the rows that are new or different, and one marked "gone" for each that has ended.
func (f *followedOwners) changes(w *groupWatch) (rows []ownerRow) {
	members, progress := f.feeds.Members.Latest(), f.feeds.Progress.Latest()
	ownership := f.feeds.Ownership()
	unknown := unknownOwners(ownership.Group)
	w.noteErrorOnce("members "+ownership.Source(), members.Err)
	w.noteErrorOnce("offsets "+ownership.Source(), progress.Err)
	w.noteErrorOnce("owners "+ownership.Source(), unknown)
	if err := progress.Value.Lag.Err; err != nil {
		w.noteErrorOnce("behind", fmt.Errorf("the age of the oldest unread record is left out: %w", err))
	}
	if !progress.Loaded() || errors.Is(unknown, errOwnersHidden) {
		return nil
	}
	present := map[string]ownerRow{}
	for _, row := range ownerRows(ownership, progress.Value.Lag) {
		id := row.identity(ownership.Type == kafka.ShareGroup)
		if before, had := f.printed[id]; !had || before.fingerprint() != row.fingerprint() {
			rows = append(rows, row)
		}
		present[id] = row
	}
	for _, id := range slices.Sorted(maps.Keys(f.printed)) {
		row := f.printed[id]
		_, stillPresent := present[id]
		nowBusy := row.Topic == nil && slices.ContainsFunc(ownership.Members, func(m kafka.Member) bool { return m.ID == *row.MemberID })
		if !stillPresent && !nowBusy {
			row.Findings, row.Notes, row.Behind = []string{"gone"}, []string{}, nil
			rows = append(rows, row)
		}
	}
	f.printed = present
	return rows
}

// identity is the key by which rows are compared over time: the partition, plus the member if there is no partition or the
// group is a share group.
func (row ownerRow) identity(shared bool) (id string) {
	if row.Topic != nil {
		id = kafka.TopicPartition{Topic: *row.Topic, Partition: *row.Partition}.String()
	}
	if row.MemberID != nil && (shared || row.Topic == nil) {
		id += " " + *row.MemberID
	}
	return id
}

// fingerprint returns the row without the fields that change with time alone.
func (row ownerRow) fingerprint() string {
	row.Behind, row.Notes = nil, nil
	text, _ := json.Marshal(row) // every row is made to be marshalled
	return string(text)
}
