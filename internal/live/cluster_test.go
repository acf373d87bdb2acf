package live

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/dev/plantest"
)

func TestTheFirstPollOfAShortISRKnowsTheMinimum(t *testing.T) {
	t.Parallel()
	servers, opened := plantest.ShortISR(t)
	c := New(opened, func() {})
	// The broker that died was the controller, and the other is busy.
	servers.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		servers.KeepControl()
		servers.SleepControl(func() { <-t.Context().Done() })
		return req.ResponseKind(), nil, true
	})
	servers.ControlKey(kmsg.DescribeConfigs.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		servers.DropControl()
		servers.SleepControl(func() { time.Sleep(detailsTimeout + 200*time.Millisecond) })
		return nil, nil, false
	})
	state, err := c.readState(t.Context(), State{})
	if err != nil || state.Total.UnderMinISR != 1 {
		t.Errorf("the cluster's health is %+v, with %v and %v", state.Total, err, state.MinISRErr)
	}
}

func TestAMinISRThatCannotBeReadIsKeptOrSaidToBeUnknown(t *testing.T) {
	t.Parallel()
	servers, opened := plantest.ShortISR(t)
	c := New(opened, func() {})
	known, _ := c.readState(t.Context(), State{})
	servers.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.UnknownServerError, Count: -1})
	known.allMinISRsAt = time.Time{}
	if kept, _ := c.readState(t.Context(), known); kept.Total.UnderMinISR != 1 || kept.MinISRErr != nil {
		t.Errorf("after a failure the health is %+v, with %v", kept.Total, kept.MinISRErr)
	}
	if fresh, _ := c.readState(t.Context(), State{}); fresh.MinISRErr == nil {
		t.Errorf("the health is %+v, and nothing says that the minimum is unknown", fresh.Total)
	}
}
