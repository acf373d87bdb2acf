package zkmeta

import (
	"context"
	"errors"
)

// Identity says whose metadata ZooKeeper holds.
type Identity struct {
	ClusterID string // empty before Kafka 0.10.1
	KRaft     bool   // as in Controller
}

// Identity costs two requests, however large the cluster is.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	t, err := c.tree(ctx)
	if err != nil {
		return Identity{}, err
	}
	clusterID, _, clusterErr := load(ctx, t, "/cluster/id", decodeClusterID)
	controller, _, controllerErr := load(ctx, t, "/controller", decodeController)
	return Identity{ClusterID: clusterID, KRaft: controller.KRaft}, errors.Join(unlessMissing(clusterErr), unlessMissing(controllerErr))
}
