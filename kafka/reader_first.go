package kafka

import "context"

// FirstOf returns the first record of each range, in small fetches. A range that has none is left out, and
// is known to be empty only as far as passed says: see [Reader.Passed]. The error names what could not be read.
func (c *Client) FirstOf(
	ctx context.Context, ranges []Range, options ReadOptions,
) (first map[TopicPartition]Record, passed []Range, err error) {
	reader := c.NewReader(ranges, options)
	reader.smallFetches = true
	first = map[TopicPartition]Record{}
	var failures []error
	for r, err := range reader.Records(ctx) {
		switch {
		case err != nil:
			failures = append(failures, err)
		case first[r.Batch.TopicPartition].Batch == nil:
			first[r.Batch.TopicPartition] = r.Clone()
			r.Batch.cursor.dropped = true
		}
	}
	return first, reader.Passed(), Partial(failures...)
}
