package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kwhere/internal/demo"
)

func (s bothModes) DemoLifeRuns(t *testing.T) {
	prefix := uniqueName(t) + "-"
	life, err := demo.StartWorkload(stepContext(t), s.Brokers, prefix)
	must(t, err)
	defer life.Close()
	admin := s.admin(t)

	// A commit beyond the history shows that producers and members both work.
	readers := map[string]string{"billing": "orders", "ledger": "payments"}
	if s.kraft() {
		readers["fraud-check"] = "orders"
	}
	for group, topic := range readers {
		ends, err := admin.ListEndOffsets(t.Context(), prefix+topic)
		must(t, errors.Join(err, ends.Error()))
		eventually(t, func() error { return committedPast(t, admin, prefix+group, ends) })
	}

	old, err := admin.ListOffsetsAfterMilli(t.Context(), time.Now().Add(-30*time.Minute).UnixMilli(), prefix+"orders")
	must(t, errors.Join(err, old.Error()))
	if at, _ := old.Lookup(prefix+"orders", 0); at.Offset < 400 || at.Offset > 800 {
		t.Errorf("half an hour ago, orders-0 was at %d; want about 600", at.Offset)
	}

	eventually(t, func() error {
		lags, err := admin.Lag(t.Context(), prefix+"analytics")
		if g := lags[prefix+"analytics"]; err == nil && (len(g.Members) != 2 || g.Lag.Total() < 3000) {
			return fmt.Errorf("analytics has %d members and a lag of %d", len(g.Members), g.Lag.Total())
		}
		return err
	})

	if s.kraft() {
		eventually(t, func() error {
			described, err := admin.DescribeConsumerGroups(t.Context(), prefix+"fraud-check")
			if g := described[prefix+"fraud-check"]; err == nil && len(g.Members) != 2 {
				return fmt.Errorf("the KIP-848 group is %+v", g)
			}
			return err
		})
	}
}

func committedPast(t *testing.T, admin *kadm.Client, group string, ends kadm.ListedOffsets) error {
	commits, err := admin.FetchOffsets(t.Context(), group)
	if err != nil {
		return err
	}
	for _, commit := range commits.Sorted() {
		if end, ok := ends.Lookup(commit.Topic, commit.Partition); ok && commit.At > end.Offset {
			return nil
		}
	}
	return fmt.Errorf("%s has committed no new record: %+v", group, commits.Sorted())
}
