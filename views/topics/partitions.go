package topics

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/quorum"
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

// PartitionsScreen has a row for each partition and each group that reads it.
type PartitionsScreen struct {
	kit.List[partitionRow]
	layout   *kit.Watch[topics.Layout]
	traffic  *kit.Watch[topics.Traffic]
	sizes    *kit.Watch[topics.Storage]
	readers  *kit.Watch[live.Readers]
	eligible *kit.Watch[[]quorum.Eligible]

	// storage is the value of sizes without what is stale, and with the newest min ISR.
	storage    topics.Storage
	trafficOld bool
	// groupCount is how many groups read the topic at the last update.
	groupCount int
}

type partitionRow = topics.PartitionClaim

// openTopic starts with the cursor on the subject's partition and group.
func openTopic(s *kit.Session, about kit.Topic) {
	v := newTopicScreen(s, about.Name)
	if about.Partition != nil {
		v.Table.Select(kafka.TopicPartition{Topic: about.Name, Partition: *about.Partition}.String() + " " + kit.GroupName(about.Group))
	}
	s.Shell.Push(v)
}

func newTopicScreen(s *kit.Session, name string) *PartitionsScreen {
	feeds := topics.NewTopic(s.Live, name)
	v := &PartitionsScreen{
		layout:  kit.Follow(s, feeds.Layout, feeds.Run),
		traffic: kit.Follow(s, feeds.Traffic),
		sizes:   kit.Follow(s, feeds.Storage),
		readers: kit.Follow(s, s.Live.Readers),
	}
	v.eligible = watchEligible(s, feeds.Layout)
	v.List = kit.List[partitionRow]{
		Session: s, Name: name, Watches: kit.Watches{v.layout, v.traffic, v.sizes, v.readers, v.eligible},
		Rows: v.rows, Head: v.head, Note: v.detail, Offers: v.offers,
	}
	v.Table = ui.Table[partitionRow]{
		ID: func(r partitionRow) string { return r.String() + " " + groupName(r) },
		Words: func(r partitionRow) string {
			return r.String() + " " + groupName(r) + " " + kit.OwnerCell(r.Reader, r.Claim).String()
		},
		// The groups come later than the partitions, and may go.
		Akin:       func(r partitionRow, id string) bool { return strings.HasPrefix(id, r.String()+" ") },
		Name:       func(r partitionRow) string { return r.String() },
		Command:    func() []string { return []string{"partitions", "--", name} },
		NamedBelow: true,
		Problem:    func(r partitionRow) bool { return v.trouble(r) != nil },
		Continues:  func(above, r partitionRow) bool { return above.TopicPartition == r.TopicPartition },
		Columns:    v.columns(),
	}
	return v
}

// Update implements [ui.Screen].
func (v *PartitionsScreen) Update(now time.Time) {
	v.List.Update(now)
	v.trafficOld = v.traffic.Old(time.Second)
	if count := len(v.readers.Value.ByTopic[v.Name]); count != v.groupCount {
		v.groupCount = count
		v.traffic.Refresh()
	}
}

// rows first brings storage up to date, since the table sorts and filters by it.
func (v *PartitionsScreen) rows() []partitionRow {
	v.storage = v.sizes.Value
	v.storage.MinISR = cmp.Or(v.layout.Value.MinISR, v.storage.MinISR)
	if v.sizes.Stale {
		v.storage.Sizes, v.storage.SizesErr = nil, v.sizes.Err
	}
	return v.traffic.Value.Claims(v.layout.Value.Partitions)
}

func (v *PartitionsScreen) offers(row partitionRow, ok bool) (actions []ui.Action) {
	about := kit.Topic{Name: v.Name}
	if ok {
		about.Partition = &row.Partition.Partition
		if row.Reader != nil {
			about.Group = row.Reader.Key()
			group := kit.Group{Key: about.Group, Topic: v.Name, Partition: about.Partition}
			actions = append(actions, kit.Quiet(kit.Do("enter", "group", "open the group of this row", func() { v.Show(group) })),
				kit.Quiet(v.ToCommit(row.Claim)))
			for _, link := range v.Links(group) {
				if link.Keys[0] == kit.StuckKey {
					actions = append(actions, kit.Quiet(link))
				}
			}
		}
		actions = append(actions, v.ToLeader(row.Partition))
	}
	return append(actions, v.Links(about)...)
}

func (v *PartitionsScreen) head(width int) []ui.Text {
	notice := v.layout.Notice(width)
	if notice == nil && v.traffic.Err != nil && v.layout.Value.Overview.BrokersErr == nil {
		notice = v.traffic.Notice(width)
	}
	if v.trafficOld && !v.layout.Stale && (notice == nil || !v.traffic.Stale) {
		notice = append(notice, kit.AgeNotice(width, "offsets, owners and lag", v.traffic.At)...)
	}
	return slices.Concat(v.summary().Wrap(width), notice, kit.Disagreement(width, v.layout.Value.Disagreements()))
}

func (v *PartitionsScreen) summary() ui.Text {
	topic := v.layout.Value.Topic
	facts := []ui.Text{
		ui.Strong(topic.Name), ui.Plain(human.Plural(len(topic.Partitions), "partition")),
		ui.Plain("RF " + strconv.Itoa(topic.ReplicationFactor())),
	}
	if v.storage.MinISR > 0 {
		facts = append(facts, ui.Plain("min ISR "+strconv.Itoa(v.storage.MinISR)))
	} else if slices.ContainsFunc(topic.Partitions, kafka.Partition.UnderReplicated) {
		facts = append(facts, ui.Warning("min ISR unknown"))
	}
	if rate, known := v.traffic.Value.Total.PerSecond(); known && !v.trafficOld {
		facts = append(facts, ui.Join(ui.Space(1), ui.Plain(human.Rate(rate)), kit.Activity(12, v.traffic.Value.Total.History())))
	}
	switch readers := v.readers; {
	case !readers.Loaded() && readers.Err == nil:
		facts = append(facts, ui.Dim("looking for groups…"))
	case readers.Err != nil || len(readers.Value.ByTopic[v.Name]) > 0:
	case readers.Value.Unsure:
		facts = append(facts, ui.Dim("no group is known to read it"))
	default:
		facts = append(facts, ui.Dim("no group reads it"))
	}
	return ui.Facts(append(facts, kit.HealthText(cluster.HealthOf(topic, v.storage.MinISR)))...)
}

// detail has what a narrow screen leaves out of the row under the cursor.
func (v *PartitionsScreen) detail(row partitionRow, width int) []ui.Text {
	facts := append([]ui.Text{v.trouble(row)}, v.eligibleFacts(row.Partition)...)
	start, hasStart := v.traffic.Value.Start[row.TopicPartition]
	if end, hasEnd := v.traffic.Value.End[row.TopicPartition]; hasStart && hasEnd {
		facts = append(facts, ui.Plain(fmt.Sprintf("offsets %s to %s", human.Count(start), human.Count(end))))
	}
	if stable, known := v.traffic.Value.Stable[row.TopicPartition]; known && stable < v.traffic.Value.End[row.TopicPartition] {
		facts = append(facts, ui.Warning("stable up to "+human.Count(stable)+", where a transaction is open (T)"))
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
	if row.Reader != nil && row.Claim.Committed != cluster.Unknown {
		verb := " committed "
		if row.Reader.Type == kafka.ShareGroup {
			verb = " starts at "
		}
		facts = append(facts, ui.Plain(groupName(row)+verb+human.Count(row.Claim.Committed)))
	} else if row.Reader != nil {
		facts = append(facts, ui.Plain(groupName(row)))
	}
	if away := row.Claim.WaitsFor; away != nil {
		facts = append(facts, ui.Warning(cluster.MemberName(*away)+" has left, and its partitions wait for it"))
	}
	if len(row.Claim.Owners) > 0 && row.Reader.AssignmentsHidden() {
		facts = append(facts, ui.Warning("last known owner, while the group rebalances"))
	}
	for _, owner := range row.Claim.Owners {
		facts = append(facts, ui.Cat(ui.Plain(cluster.MemberName(owner)), ui.Dim(" "+owner.Host)))
	}
	return append([]ui.Text{ui.Rule(width, ui.Strong(row.String()), nil)}, ui.Facts(facts...).Wrap(width)...)
}

func (v *PartitionsScreen) trouble(r partitionRow) ui.Text {
	return kit.TroubleCell(r.Partition, v.storage.MinISR)
}

// OnGroup reports that the row under the cursor names a group.
func (v *PartitionsScreen) OnGroup() bool {
	row, ok := v.Table.Selected()
	return ok && row.Reader != nil
}
