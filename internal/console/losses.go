package console

import (
	"context"
	"fmt"
	"time"

	"kwhere/internal/text/human"
	"kwhere/kafka/producer"
)

// Undelivered counts the records that failed, or whose outcome became unknown, between two [Console.Totals]. It is nil for none.
func Undelivered(before, after producer.Totals) error {
	failed, unknown := after.Failed-before.Failed, after.Unknown-before.Unknown
	if failed+unknown == 0 {
		return nil
	}
	return fmt.Errorf("of the producer console's records, %s failed and %s may or may not have been written",
		human.Count(failed), human.Count(unknown))
}

// Finish closes the producer, and gives the queued records a few seconds. It reports those that were not delivered in that time.
func (c *Console) Finish() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	before := c.Totals()
	_ = c.Close(ctx) // the totals tell what came of it
	after := c.Totals()
	after.Failed += after.Queued
	return Undelivered(before, after)
}
