package count

import (
	"context"
	"errors"
	"time"

	"kwhere/internal/records"
	"kwhere/kafka"
)

// ChartBars fit a terminal of 24 lines.
const ChartBars = 15

const day = 24 * time.Hour

// steps are the lengths of a chart's bars.
var steps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 7 * day, 14 * day, 30 * day, 91 * day, 365 * day, 3650 * day, 36500 * day,
}

// Chart is a source's offsets over time, from lookups alone. Offsets are more than records where there are transactions or
// compaction, and a record whose timestamp is out of order counts with its neighbours in the log.
type Chart struct {
	// Edges are the times between the bars, the outer two included. There are none if no record has a timestamp.
	Edges []time.Time
	Step  time.Duration
	// Rows have offsets for their Count.
	Rows []Row
	// Missing says which partitions are left out.
	Missing error
}

// NewChart looks up at most about as many bars as wanted. Zero times stand for the source's own start and end.
func NewChart(ctx context.Context, source records.Source, from, to time.Time, bars int) (Chart, error) {
	bounds, err := source.Bounds(ctx, true)
	if err != nil {
		return Chart{}, err
	}
	whole, last := from.IsZero(), to.Add(-time.Millisecond)
	if whole {
		from, last, err = records.TimeSpan(ctx, source, bounds)
		if from.IsZero() && bounds.Offsets() > 0 && err != nil {
			return Chart{}, err
		}
	}
	var chart Chart
	if !from.IsZero() {
		chart.Edges, chart.Step = edgesOf(from, last, bars)
	}
	counts, err := records.OffsetsBetween(ctx, source, bounds, chart.Edges)
	if _, partial := errors.AsType[*kafka.PartialError](err); err != nil && !partial {
		return Chart{}, err
	}
	chart.Missing = err
	for i, count := range counts {
		row := Row{Count: count}
		if i > 0 {
			row.From = chart.Edges[i-1]
		}
		if i < len(chart.Edges) {
			row.To = chart.Edges[i]
		}
		if inside := i > 0 && i < len(chart.Edges); inside || whole && count > 0 {
			chart.Rows = append(chart.Rows, row)
		}
	}
	return chart, nil
}

// edgesOf returns round local times that enclose two others.
func edgesOf(first, last time.Time, bars int) (edges []time.Time, step time.Duration) {
	for _, step = range steps {
		if last.Sub(first)/step < time.Duration(bars) {
			break
		}
	}
	edge := startOfDay(first, 0)
	if step < day {
		edge = edge.Add(first.Sub(edge).Truncate(step))
	}
	// The second test ends a span of thousands of years, as from a timestamp in the wrong unit.
	for edges = append(edges, edge); !edge.After(last) && len(edges) <= bars+1; edges = append(edges, edge) {
		if step < day {
			edge = edge.Add(step)
		} else {
			edge = startOfDay(edge, int(step/day))
		}
	}
	return edges, step
}
