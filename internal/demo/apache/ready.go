package apache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"time"

	"kwhere/internal/wait"

	"github.com/go-zookeeper/zk"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	pollInterval = 100 * time.Millisecond
	probeTimeout = 2 * time.Second
	readyTimeout = 3 * time.Minute
)

// await repeats a probe of s until it passes, and gives up at once if one of the needed servers exits.
func await(ctx context.Context, s *server, needed []*server, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		for _, other := range needed {
			if p := other.current(); !p.running() {
				return p.failure(fmt.Errorf("ended (%s)", p.cmd.ProcessState))
			}
		}
		probeCtx, cancelProbe := context.WithTimeout(ctx, probeTimeout)
		err := probe(probeCtx)
		cancelProbe()
		if err == nil {
			return nil
		}
		if !wait.Sleep(ctx, pollInterval) {
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			return s.current().failure(fmt.Errorf("is not ready (%w): %w", err, ctx.Err()))
		}
	}
}

// awaitBrokers waits until the started brokers, and any other that is awake, all list each other.
func (c *Cluster) awaitBrokers(ctx context.Context, started []*server) error {
	awake := slices.DeleteFunc(slices.Clone(c.brokers), func(s *server) bool {
		return !s.awake() && !slices.Contains(started, s)
	})
	for _, s := range awake {
		if err := await(ctx, s, awake, func(ctx context.Context) error { return s.lists(ctx, awake) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) lists(ctx context.Context, brokers []*server) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.address))
	if err != nil {
		return err
	}
	defer client.Close()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // nil would mean all
	metadata, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return err
	}
	for _, want := range brokers {
		if !slices.ContainsFunc(metadata.Brokers, func(b kmsg.MetadataResponseBroker) bool { return int(b.NodeID) == want.id }) {
			return fmt.Errorf("it does not list broker %d", want.id)
		}
	}
	if metadata.ControllerID < 0 {
		return errors.New("it knows no controller")
	}
	return nil
}

func (c *Cluster) zooKeeperServes(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.zooKeeper.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, "srvr"); err != nil {
		return err
	}
	status, err := io.ReadAll(conn)
	if !strings.Contains(string(status), "Mode: standalone") {
		return errors.Join(fmt.Errorf("its status is %q", status), err)
	}
	return nil
}

// awaitOldSession waits until ZooKeeper has dropped a killed broker, which would otherwise find its id taken and exit.
func (c *Cluster) awaitOldSession(ctx context.Context, s *server) error {
	if p := s.current(); c.zooKeeper == nil || p == nil || p.running() {
		return nil
	}
	conn, _, err := zk.Connect([]string{c.zooKeeper.address}, 10*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return err
	}
	defer conn.Close()
	return await(ctx, s, []*server{c.zooKeeper}, func(context.Context) error {
		registered, _, err := conn.Exists(fmt.Sprintf("%s/brokers/ids/%d", chroot, s.id))
		if registered {
			return errors.New("ZooKeeper still holds its last session")
		}
		return err
	})
}
