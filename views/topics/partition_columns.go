package topics

import (
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/ui"
	"kwhere/views/kit"
)

func (v *PartitionsScreen) columns() []ui.Column[partitionRow] {
	type row = partitionRow
	offset := func(offsets kafka.Offsets, r row) ui.Text {
		if offset, ok := offsets[r.TopicPartition]; ok {
			return kit.Count(offset)
		}
		if r.Offline() {
			return ui.Dim("?")
		}
		return kit.Missing(v.traffic.Err)
	}
	rate := func(r row) float64 { return rateOf(v.traffic.Value.Rates[r.Partition.Partition]) }
	return []ui.Column[row]{
		{Title: "TOPIC", OnlyExported: true, Export: func(r row) string { return r.Topic }},
		{Title: "PART", Numeric: true, Once: true, Cell: func(r row) ui.Text { return kit.Count(r.Partition.Partition) }},
		{Title: "LEADER", Numeric: true, Once: true, Flash: true, Cell: func(r row) ui.Text { return kit.LeaderCell(r.Partition) },
			Compare: ui.By(func(r row) int32 { return -r.Leader })},
		{Title: "REPLICAS", Once: true, Flash: true, Cell: func(r row) ui.Text { return kit.ReplicasCell(r.Partition) }},
		{Title: "ISR", Once: true, Flash: true, Cell: func(r row) ui.Text { return kit.ISRCell(r.Partition) }},
		{Title: "HEALTH", Once: true, Optional: 2, Cell: v.trouble},
		{Title: "START", Numeric: true, Once: true, Optional: 5, Cell: func(r row) ui.Text { return offset(v.traffic.Value.Start, r) }},
		{Title: "END", Numeric: true, Once: true, Optional: 2, Cell: func(r row) ui.Text { return offset(v.traffic.Value.End, r) },
			Compare: ui.By(func(r row) int64 { return v.traffic.Value.End[r.TopicPartition] })},
		{Title: "STABLE", Numeric: true, Once: true, Optional: 6, Cell: func(r row) ui.Text { return offset(v.traffic.Value.Stable, r) }},
		{Title: "WRITES", Numeric: true, Once: true, Optional: 3, Compare: ui.By(rate),
			Cell: v.rate},
		{Title: "SIZE", Numeric: true, Once: true, Optional: 4, Cell: v.size,
			Compare: ui.By(func(r row) int64 { return v.storage.Sizes[r.TopicPartition] })},
		{Title: "GROUP", Shrink: 11, Names: true, Optional: 1, Cell: func(r row) ui.Text { return ui.Plain(groupName(r)) },
			Compare: ui.By(groupName)},
		{Title: "OWNER", Shrink: 14, Names: true, Optional: 1, Flash: true,
			Cell: func(r row) ui.Text { return kit.OwnerCell(r.Reader, r.Claim) }},
		{Title: "COMMITTED", Numeric: true, Optional: 6, Cell: committedCell},
		{Title: "LAG", Numeric: true, Optional: 1, Cell: func(r row) ui.Text { return kit.LagCell(r.Reader, r.Claim) },
			Compare: ui.By(func(r row) int64 { return kit.LagOrder(r.Claim) })},
	}
}

func (v *PartitionsScreen) rate(r partitionRow) ui.Text {
	rate, read := v.traffic.Value.Rates[r.Partition.Partition]
	if v.trafficOld || r.Offline() || !read && v.traffic.Err != nil {
		return ui.Dim("?")
	}
	return rateCell(rate.PerSecond())
}

func (v *PartitionsScreen) size(r partitionRow) ui.Text {
	if size, known := v.storage.Sizes[r.TopicPartition]; known {
		_, tiered := v.storage.LocalStarts[r.TopicPartition]
		return ui.Plain(sizeText(size, tiered))
	}
	if r.Offline() {
		return ui.Dim("?")
	}
	return kit.Missing(v.storage.SizesErr)
}

// sizeText labels a size that leaves out what is in remote storage.
func sizeText(bytes int64, tiered bool) string {
	if tiered {
		return human.Bytes(bytes) + " local"
	}
	return human.Bytes(bytes)
}

func groupName(r partitionRow) string {
	if r.Reader == nil {
		return ""
	}
	return kit.GroupName(r.Reader.Key())
}

func committedCell(r partitionRow) ui.Text {
	if r.Reader == nil || r.Claim.Committed == cluster.Unknown {
		return nil
	}
	return kit.Count(r.Claim.Committed)
}
