package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/zkmeta"
)

// Znodes follows the part of ZooKeeper's tree that is on screen.
type Znodes struct {
	*Feed[ZnodeTree]
	client       *zkmeta.Client
	open, inView focus
}

// ZnodeTree has the children of the open znodes and the contents of those in view, by path.
type ZnodeTree struct {
	Children map[string][]string
	Nodes    map[string]zkmeta.Node
}

// NewZnodes returns a feed that runs with Run.
func (c *Cluster) NewZnodes() *Znodes {
	return &Znodes{Feed: NewFeed[ZnodeTree](c.wake), client: c.ZooKeeper}
}

// Focus says which paths are open, and which are on screen.
func (z *Znodes) Focus(open, inView []string) {
	if opened, scrolled := z.open.set(open), z.inView.set(inView); opened || scrolled {
		z.Refresh()
	}
}

// Run polls until ctx ends. Watches would be cheaper, but the client cannot remove them as the user scrolls on.
func (z *Znodes) Run(ctx context.Context) { z.Poll(ctx, Every[ZnodeTree](2*time.Second), z.read) }

func (z *Znodes) read(ctx context.Context, _ ZnodeTree) (ZnodeTree, error) {
	tree := ZnodeTree{Children: map[string][]string{}, Nodes: map[string]zkmeta.Node{}}
	var mu sync.Mutex
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(16)
	fatal := func(err error) error {
		if errors.Is(err, zkmeta.ErrDenied) || errors.Is(err, zkmeta.ErrNotFound) {
			return nil
		}
		return err
	}
	for _, path := range z.open.get() {
		reads.Go(func() error {
			names, err := z.client.Children(ctx, path)
			mu.Lock()
			defer mu.Unlock()
			tree.Children[path] = names
			if path == "/" {
				return err
			}
			return fatal(err)
		})
	}
	for _, path := range z.inView.get() {
		reads.Go(func() error {
			node, err := z.client.Get(ctx, path)
			node.Path, node.Err = path, err
			mu.Lock()
			defer mu.Unlock()
			tree.Nodes[path] = node
			return fatal(err)
		})
	}
	return tree, reads.Wait()
}
