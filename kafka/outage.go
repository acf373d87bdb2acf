package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// When a cluster with ZooKeeper comes back, its new controller first tells the brokers of each
// other, and of the topics only once it has loaded them. Meanwhile they deny that any topic exists.
// So for this long after an outage, a broker without a single topic is not believed.
const topicsReturnWithin = 30 * time.Second

var errNoTopicsYet = errors.New("it has just come back and knows no topics yet")

func (c *Client) noteOutage(failures map[string]error) {
	for _, err := range failures {
		if errors.Is(err, errNoTopicsYet) {
			return // or a cluster that came back empty would be doubted for ever
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.downAt = time.Now()
}

// doubtAbsence fails if the reply may lack topics only because its broker has not heard of them yet.
func (c *Client) doubtAbsence(ctx context.Context, addr string, reply *kmsg.MetadataResponse, listsAll bool) (err error) {
	c.mu.Lock()
	returning := c.hadTopics && time.Since(c.downAt) < topicsReturnWithin
	c.mu.Unlock()
	unknown := func(t kmsg.MetadataResponseTopic) bool { return t.ErrorCode == kerr.UnknownTopicOrPartition.Code }
	if !returning || !listsAll && !slices.ContainsFunc(reply.Topics, unknown) {
		return nil
	}
	if !listsAll {
		if reply, err = wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, kmsg.NewPtrMetadataRequest()); err != nil {
			return err
		}
	}
	if len(reply.Topics) == 0 {
		return errNoTopicsYet
	}
	return nil
}
