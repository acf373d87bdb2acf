package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// PartitionsScreen has a row for each partition and each group that reads it.
type PartitionsScreen struct {
	*kit.Session
	name     string
	feeds    *topics.Topic
	table    ui.Table[partitionRow]
	versions kit.Versions
	groups   kit.Versions

	layout  live.Snapshot[topics.Layout]
	traffic live.Snapshot[topics.Traffic]
	storage topics.Storage

	opened     time.Time
	trafficOld bool
	owners     lastOwners
}

type partitionRow struct {
	kafka.Partition
	// reader is nil if no group reads the topic.
	reader *cluster.Ownership
	claim  cluster.Claim
}

func newTopicScreen(s *kit.Session, name string) *PartitionsScreen {
	v := &PartitionsScreen{Session: s, name: name, feeds: topics.NewTopic(s.Live, name)}
	v.table = ui.Table[partitionRow]{
		ID: func(r partitionRow) string { return r.String() + " " + r.groupName() },
		Words: func(r partitionRow) string {
			return r.String() + " " + r.groupName() + " " + kit.OwnerCell(r.reader, r.claim).String()
		},
		Copy:      func(r partitionRow) string { return r.String() },
		Problem:   func(r partitionRow) bool { return v.trouble(r) != nil },
		Continues: func(above, r partitionRow) bool { return above.TopicPartition == r.TopicPartition },
		Columns:   v.columns(),
	}
	return v
}

func (v *PartitionsScreen) Title() string { return v.name }

func (v *PartitionsScreen) Open(ctx context.Context) {
	v.opened, v.owners = time.Now(), nil
	v.Shell.Go(ctx, v.feeds.Run)
}

func (v *PartitionsScreen) Update(time.Time) {
	storage := v.feeds.Storage.Latest()
	v.layout, v.traffic, v.storage = v.feeds.Layout.Latest(), v.feeds.Traffic.Latest(), storage.Value
	v.storage.MinISR = cmp.Or(v.layout.Value.MinISR, v.storage.MinISR)
	v.trafficOld = kit.IsOld(v.traffic, time.Second, v.opened)
	if storage.Stale {
		v.storage.Sizes, v.storage.SizesErr = nil, storage.Err
	}
	if v.groups.Moved(uint64(len(v.Live.Readers.Latest().Value.ByTopic[v.name]))) {
		v.feeds.Traffic.Refresh()
	}
	if !v.versions.Moved(v.layout.Version, v.traffic.Version) {
		return
	}
	var rows []partitionRow
	readers := v.owners.apply(v.traffic.Value)
	for _, p := range v.layout.Value.Partitions {
		before := len(rows)
		for i := range readers {
			reader := &readers[i]
			if claim, ok := reader.Claim(p.TopicPartition); ok {
				rows = append(rows, partitionRow{p, reader, claim})
			}
		}
		if len(rows) == before {
			rows = append(rows, partitionRow{Partition: p})
		}
	}
	v.table.SetRows(rows)
}

func (v *PartitionsScreen) Actions() []ui.Action {
	about := kit.Topic{Name: v.name}
	var actions []ui.Action
	if row, ok := v.table.Selected(); ok {
		about.Partition = &row.Partition.Partition
		if row.reader != nil {
			about.Group = row.reader.Key()
			group := kit.Group{Key: about.Group, Topic: v.name, Partition: about.Partition}
			actions = append(actions, kit.Quiet(kit.Do("enter", "group", "open the group of this row", func() { v.Session.Show(group) })))
		}
	}
	return slices.Concat(actions, v.Links(about), v.table.Actions(v.Shell))
}

func (v *PartitionsScreen) Render(width, height int) []ui.Text {
	notice := kit.FeedNotice(width, v.layout)
	if !v.layout.Loaded() {
		return notice
	}
	if notice == nil && v.traffic.Err != nil && v.layout.Value.Overview.BrokersErr == nil {
		notice = kit.FeedNotice(width, v.traffic)
	}
	if v.trafficOld && !v.layout.Stale && (notice == nil || !v.traffic.Stale) {
		notice = append(notice, kit.AgeNotice(width, "offsets, owners and lag", v.traffic.At)...)
	}
	head := slices.Concat(v.summary().Wrap(width), notice, kit.Disagreement(width, v.layout.Value.Disagreements()))
	return kit.WithHeaderAndFooter(head, width, height, v.table.Render, v.detail(width))
}

func (v *PartitionsScreen) summary() ui.Text {
	topic := v.layout.Value.Topic
	facts := []ui.Text{
		ui.Strong(topic.Name), ui.Plain(human.Plural(len(topic.Partitions), "partition")), ui.Plain("RF " + strconv.Itoa(topic.ReplicationFactor())),
	}
	if v.storage.MinISR > 0 {
		facts = append(facts, ui.Plain("min ISR "+strconv.Itoa(v.storage.MinISR)))
	} else if slices.ContainsFunc(topic.Partitions, kafka.Partition.UnderReplicated) {
		facts = append(facts, ui.Warning("min ISR unknown"))
	}
	if rate, known := v.traffic.Value.Total.PerSecond(); known && !v.trafficOld {
		facts = append(facts, ui.Join(ui.Space(1), ui.Plain(human.Rate(rate)), kit.Activity(12, v.traffic.Value.Total.History())))
	}
	switch readers := v.Live.Readers.Latest(); {
	case !readers.Loaded() && readers.Err == nil:
		facts = append(facts, ui.Dim("looking for groups…"))
	case readers.Err != nil || len(readers.Value.ByTopic[v.name]) > 0:
	case readers.Value.Unsure:
		facts = append(facts, ui.Dim("no group is known to read it"))
	default:
		facts = append(facts, ui.Dim("no group reads it"))
	}
	return ui.Facts(append(facts, healthText(cluster.HealthOf(topic, v.storage.MinISR)))...)
}

// detail has what a narrow screen leaves out of the row under the cursor.
func (v *PartitionsScreen) detail(width int) []ui.Text {
	row, ok := v.table.Selected()
	if !ok {
		return nil
	}
	facts := []ui.Text{v.trouble(row)}
	start, hasStart := v.traffic.Value.Start[row.TopicPartition]
	if end, hasEnd := v.traffic.Value.End[row.TopicPartition]; hasStart && hasEnd {
		facts = append(facts, ui.Plain(fmt.Sprintf("offsets %s to %s", human.Count(start), human.Count(end))))
	}
	localStart, tiered := v.storage.LocalStarts[row.TopicPartition]
	if tiered {
		facts = append(facts, ui.Plain("local from "+human.Count(localStart)+", the rest in remote storage"))
	}
	if rate, known := v.traffic.Value.Rates[row.Partition.Partition].PerSecond(); known && !v.trafficOld && !row.Offline() {
		facts = append(facts, ui.Plain(human.Rate(rate)))
	}
	if size, known := v.storage.Sizes[row.TopicPartition]; known {
		facts = append(facts, ui.Plain(sizeText(size, tiered)))
	} else if errors.Is(v.storage.SizesErr, kafka.ErrDenied) {
		facts = append(facts, ui.Dim("size "+v.storage.SizesErr.Error()))
	}
	if row.reader != nil && row.claim.Committed != cluster.Unknown {
		stands := " committed "
		if row.reader.Type == kafka.ShareGroup {
			stands = " starts at "
		}
		facts = append(facts, ui.Cat(ui.Plain(row.groupName()).Abridge(width/2), ui.Plain(stands+human.Count(row.claim.Committed))))
	}
	if away := row.claim.WaitsFor; away != nil {
		facts = append(facts, ui.Warning(cluster.MemberName(*away)+" has left, and its partitions wait for it"))
	}
	if len(row.claim.Owners) > 0 && row.reader.AssignmentsHidden() {
		facts = append(facts, ui.Warning("last known owner, while the group rebalances"))
	}
	for _, owner := range row.claim.Owners {
		facts = append(facts, ui.Cat(ui.Plain(cluster.MemberName(owner)).Abridge(width), ui.Dim(" "+owner.Host)))
	}
	return append([]ui.Text{ui.Rule(width, ui.Strong(row.String()), nil)}, ui.Facts(facts...).Wrap(width)...)
}

// trouble is the worst of a partition's problems, or nil.
func (v *PartitionsScreen) trouble(r partitionRow) ui.Text {
	switch {
	case r.Offline():
		return ui.Bad("offline")
	case r.UnderMinISR(v.storage.MinISR):
		return ui.Bad("under min ISR")
	case r.UnderReplicated():
		return ui.Warning("under-replicated")
	}
	return nil
}

// OnGroup reports that the row under the cursor names a group.
func (v *PartitionsScreen) OnGroup() bool {
	row, ok := v.table.Selected()
	return ok && row.reader != nil
}
