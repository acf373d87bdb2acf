package brokers

import (
	"errors"
	"testing"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

func TestABrokerWithAFailedDiskHoldsAtLeastWhatWasRead(t *testing.T) {
	halfRead := cluster.Load{Alive: true, Bytes: 10, Dirs: []kafka.LogDir{{}, {Err: errors.New("storage error")}}}
	if cell := new(brokersScreen).size(halfRead).String(); cell != "≥ 10 B" {
		t.Errorf("a broker with a failed disk holds %s", cell)
	}
}
