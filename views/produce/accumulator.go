package produce

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/producer"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// minAccumulatorHeight is what the value's pane leaves it: the title and three partitions.
const minAccumulatorHeight = 4

// accumulatorLines draws each partition's deque, with the spread of all records beside it.
func (v *Screen) accumulatorLines(width, height int) []ui.Text {
	title := ui.Cat(ui.Strong("accumulator "), ui.Hint("ctrl+g", "hold"))
	if v.snapshot.Held {
		title = ui.Cat(ui.Strong("accumulator"), ui.Warning(" HELD "), ui.Hint("ctrl+g", "release"))
	}
	partitions := slices.DeleteFunc(slices.Clone(v.snapshot.Partitions), func(p producer.Partition) bool { return p.Topic != v.topic })
	var foot []ui.Text
	if !v.inPane() || height > minAccumulatorHeight+2 {
		foot = v.poolLines(width)
	}
	// Spare rows are kept for second batches, so that the list below stands still.
	rows := max(min(height-1-len(foot), 2*len(partitions)+2), 1)
	foot = append(firstErrorAlert(width, partitions), foot...)
	rows = max(min(rows, height-1-len(foot)), 1)

	routed := int32(-1)
	if _, route, err := v.route(); err == nil {
		routed = route.Choice.Partition
	}
	return slices.Concat(
		[]ui.Text{ui.Rule(width, title, v.settingsSummary(width-title.Width()-8))},
		ui.Fill(v.deques(width, rows, partitions, routed), rows), foot)
}

func (v *Screen) settingsSummary(width int) ui.Text {
	config := v.snapshot.Config
	value := func(name string) ui.Text {
		settings := config.Settings()
		return ui.Plain(settings[slices.IndexFunc(settings, func(s producer.Setting) bool { return s.Name == name })].Value)
	}
	facts := []ui.Text{
		ui.Cat(ui.Dim("batch.size "), ui.Plain(human.Bytes(config.BatchSize))),
		ui.Cat(ui.Dim("linger.ms "), value("linger.ms")),
		ui.Cat(ui.Dim("acks "), value("acks")),
	}
	if config.Compression != 0 {
		facts = append(facts, value("compression.type"))
	}
	if config.Idempotent() {
		facts = append(facts, ui.Dim("idempotent"))
	}
	key := ui.Accent("^s ")
	for len(facts) > 1 && key.Width()+ui.Facts(facts...).Width() > width {
		facts = facts[:len(facts)-1]
	}
	return ui.Cat(key, ui.Facts(facts...))
}

func (v *Screen) deques(width, rows int, all []producer.Partition, routed int32) (lines []ui.Text) {
	shown := all
	if len(all) > rows {
		shown = busiest(all, routed, max(rows-1, 1))
	}
	var maxAccepted int64
	for _, p := range all {
		maxAccepted = max(maxAccepted, p.Totals.Accepted())
	}
	numberWidth, barWidth, countWidth := len(strconv.Itoa(len(all)-1)), max(width/6-6, 4), max(len(human.Count(maxAccepted)), 3)
	heights := shareRows(shown, rows-min(len(all)-len(shown), 1))
	for i, p := range shown {
		lead := ui.Cat(ui.Space(2), ui.Plain(strconv.Itoa(int(p.Partition))).Right(numberWidth))
		if p.Partition == routed {
			lead = ui.Cat(ui.Accent("→ "), lead.Slice(2, lead.Width()).As(themes.Accent))
		}
		lead = ui.Cat(lead, ui.Space(1), brokerTag(p.Leader).Fit(max(4, brokerTag(p.Leader).Width()+1)))
		var spread ui.Text
		if accepted := p.Totals.Accepted(); maxAccepted > 0 {
			spread = ui.Cat(kit.Count(accepted).Right(countWidth), ui.Space(1),
				ui.Bar(barWidth, float64(accepted)/float64(maxAccepted), themes.Name))
		}
		room := width - lead.Width() - barWidth - countWidth - 2
		for _, batch := range v.batchLines(room, heights[i], p) {
			lines = append(lines, ui.Cat(lead, batch.Fit(room+1), spread))
			lead, spread = ui.Space(lead.Width()), nil
		}
	}
	if len(shown) < len(all) {
		lines = append(lines, restLine(width, all, len(all)-len(shown)))
	}
	return lines
}

// busiest picks the routed partition, then those with batches, then those with the most records.
func busiest(all []producer.Partition, routed int32, n int) []producer.Partition {
	rank := func(p producer.Partition) int {
		if p.Partition == routed {
			return 2
		}
		return min(len(p.Batches), 1)
	}
	picked := slices.Clone(all)
	slices.SortStableFunc(picked, func(a, b producer.Partition) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(b.Totals.Accepted(), a.Totals.Accepted()))
	})
	picked = picked[:min(n, len(picked))]
	slices.SortFunc(picked, func(a, b producer.Partition) int { return a.Compare(b.TopicPartition) })
	return picked
}

// shareRows gives each partition a row, and the spare ones in turn to those with more batches.
func shareRows(partitions []producer.Partition, rows int) []int {
	heights := slices.Repeat([]int{1}, len(partitions))
	for spare, before := rows-len(partitions), -1; spare != before; {
		before = spare
		for i, p := range partitions {
			if spare > 0 && heights[i] < len(p.Batches) {
				heights[i]++
				spare--
			}
		}
	}
	return heights
}

// restLine stands for the partitions that have no row, with the spread over all of them.
func restLine(width int, all []producer.Partition, hidden int) ui.Text {
	label := ui.Dim(fmt.Sprintf("  and %s more; spread ", human.Count(hidden)))
	buckets := make([]float64, max(min(len(all), width-label.Width()), 1))
	sizes := make([]float64, len(buckets))
	for i, p := range all {
		buckets[i*len(buckets)/len(all)] += float64(p.Totals.Accepted())
		sizes[i*len(buckets)/len(all)]++
	}
	for i := range buckets {
		buckets[i] /= sizes[i]
	}
	return ui.Cat(label, ui.Sparkline(len(buckets), buckets, themes.Name))
}

func brokerTag(id int32) ui.Text {
	if id == kafka.NoBroker {
		return ui.Bad("--")
	}
	return ui.Dim(fmt.Sprintf("b%d", id))
}

// batchLines shows the oldest batches and the newest, or how the last one ended.
func (v *Screen) batchLines(width, height int, p producer.Partition) []ui.Text {
	gaugeWidth := max(min(width-48, 32), 6)
	line := func(gauge ui.Text, bytes, records int, state ui.Text) ui.Text {
		return ui.Cat(gauge, ui.Plain(human.Bytes(bytes)).Right(9), kit.Count(records).Right(6), ui.Space(2), state)
	}
	empty := ui.Gauge(gaugeWidth, 0, themes.Dim)
	if len(p.Batches) == 0 {
		last, ok := v.history.LastBatch[p.TopicPartition]
		if !ok {
			return []ui.Text{empty}
		}
		return []ui.Text{ui.Cat(empty, line(nil, last.Bytes, last.Records,
			ui.Plain("last: "+reasonPhrase(last.Reason)+", ")).As(themes.Dim), statusText(last.Status))}
	}

	batches := p.Batches[:min(height, len(p.Batches))]
	if height > 1 {
		batches = append(slices.Clone(batches[:len(batches)-1]), p.Batches[len(p.Batches)-1])
	}
	lines := make([]ui.Text, len(batches))
	for i, batch := range batches {
		role, state := batchState(batch)
		if more := len(p.Batches) + p.Omitted - len(batches); i == 0 && more > 0 {
			state = fmt.Sprintf("+%d · %s", more, state)
		}
		lines[i] = line(ui.Gauge(gaugeWidth, float64(batch.Bytes)/float64(batch.Limit), role),
			batch.Bytes, batch.Records, ui.Styled(role, state))
	}
	return lines
}

func batchState(batch producer.Batch) (themes.Role, string) {
	role, state := themes.Warning, batch.State.String()
	switch batch.State {
	case producer.StateLingering:
		role, state = themes.Accent, fmt.Sprintf("lingering, %.1f s left", batch.Wait.Seconds())
	case producer.StateInFlight:
		role, state = themes.Good, "in flight, "+reasonPhrase(batch.Reason)
	case producer.StateReady:
		role, state = themes.Good, "ready, "+reasonPhrase(batch.Reason)
	case producer.StateBehind, producer.StateWindowFull:
		role = themes.Dim
	case producer.StateNoLeader:
		role, state = themes.Bad, "no leader, expires in "+human.Duration(batch.ExpiresIn)
	case producer.StateBackingOff:
		state = fmt.Sprintf("retry %d, expires in %s", batch.Attempts, human.Duration(batch.ExpiresIn))
	case producer.StateConnecting:
		state = "connecting, expires in " + human.Duration(batch.ExpiresIn)
	default:
		state += ", expires in " + human.Duration(batch.ExpiresIn)
	}
	if batch.OneOff {
		state += ", unpooled"
	}
	return role, state
}

// firstErrorAlert gives the whole of the first error that holds a batch back.
func firstErrorAlert(width int, partitions []producer.Partition) []ui.Text {
	for _, p := range partitions {
		for _, batch := range p.Batches {
			if batch.Err != nil {
				return ui.Alert(width, themes.Warning, fmt.Sprintf("%s: %v", p.TopicPartition, batch.Err))
			}
		}
	}
	return nil
}

func (v *Screen) poolLines(width int) []ui.Text {
	memory := v.snapshot.Memory
	used := memory.Pooled + memory.OneOff
	pool := ui.Facts(
		ui.Cat(ui.Gauge(8, float64(used)/float64(memory.Total), themes.Accent),
			ui.Plain(" "+human.Bytes(used)), ui.Dim(" of "+human.Bytes(memory.Total))),
		ui.Dim(human.Bytes(memory.Pooled)+" pooled"), ui.Dim(human.Bytes(memory.OneOff)+" unpooled"))
	if memory.BlockedSends > 0 {
		pool = ui.Facts(pool, ui.Bad(human.Plural(memory.BlockedSends, "send")+" blocked"))
	}

	var requests []ui.Text
	for _, broker := range v.snapshot.Brokers {
		window := ui.Dim(fmt.Sprintf(" %d/%d", broker.InFlight, v.snapshot.Config.MaxInFlight))
		if broker.InFlight > 0 {
			window = window.As(themes.Good)
		} else if broker.Err != nil && !broker.Connected {
			window = ui.Warning(" down")
		}
		requests = append(requests, ui.Cat(brokerTag(broker.ID), window))
	}
	pool = ui.Cat(ui.Dim("  memory").Fit(formLabelWidth+2), pool)
	inFlight := ui.Cat(ui.Dim("  in flight").Fit(formLabelWidth+2), ui.Join(ui.Space(2), requests...))
	if width >= 140 {
		return []ui.Text{ui.Spread(width, pool, inFlight.Clip(width-pool.Width()-1))}
	}
	return []ui.Text{pool, inFlight}
}

var reasonPhrases = map[producer.Reason]string{
	producer.ReasonFull: "batch full", producer.ReasonLinger: "linger over", producer.ReasonMemory: "memory short",
	producer.ReasonFlush: "flushed", producer.ReasonAlong: "sent with others", producer.ReasonSplit: "split",
}

func reasonPhrase(reason producer.Reason) string { return cmp.Or(reasonPhrases[reason], "never sent") }
