// Package znodes follows the part of ZooKeeper's tree that is on screen.
package znodes

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/live"
	"kwhere/zkmeta"
)

// Browser follows the part of ZooKeeper's tree that is on screen.
type Browser struct {
	*live.Feed[Tree]
	client       *zkmeta.Client
	open, inView live.Focus
}

// Tree has the children of the open znodes and the contents of those in view, by path.
type Tree struct {
	Children map[string][]string
	Nodes    map[string]zkmeta.Node
}

// NewBrowser returns a feed that runs with Run.
func NewBrowser(c *live.Cluster) *Browser {
	return &Browser{Feed: live.NewFeed[Tree](c.Wake), client: c.ZooKeeper}
}

// Focus says which paths are open, and which are on screen.
func (z *Browser) Focus(open, inView []string) {
	if opened, scrolled := z.open.Set(open), z.inView.Set(inView); opened || scrolled {
		z.Refresh()
	}
}

// Run polls until ctx ends. Watches would be cheaper, but the client cannot remove them as the user scrolls on.
func (z *Browser) Run(ctx context.Context) { z.Poll(ctx, live.Every[Tree](2*time.Second), z.read) }

func (z *Browser) read(ctx context.Context, _ Tree) (Tree, error) {
	tree := Tree{Children: map[string][]string{}, Nodes: map[string]zkmeta.Node{}}
	var mu sync.Mutex
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(16)
	fatal := func(err error) error {
		if errors.Is(err, zkmeta.ErrDenied) || errors.Is(err, zkmeta.ErrNotFound) {
			return nil
		}
		return err
	}
	for _, path := range z.open.Get() {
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
	for _, path := range z.inView.Get() {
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
