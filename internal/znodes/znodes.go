// Package znodes follows the part of ZooKeeper's tree that is on screen.
package znodes

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"path"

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

// Paths lists the znodes below the root, each open one followed by its children.
func (t Tree) Paths(open map[string]bool) []string { return t.appendBelow(nil, "/", open) }

func (t Tree) appendBelow(paths []string, parent string, open map[string]bool) []string {
	for _, name := range t.Children[parent] {
		child := path.Join(parent, name)
		paths = append(paths, child)
		if open[child] {
			paths = t.appendBelow(paths, child, open)
		}
	}
	return paths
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
	for _, znode := range z.open.Get() {
		reads.Go(func() error {
			names, err := z.client.Children(ctx, znode)
			mu.Lock()
			defer mu.Unlock()
			tree.Children[znode] = names
			if znode == "/" {
				return err
			}
			return fatal(err)
		})
	}
	for _, znode := range z.inView.Get() {
		reads.Go(func() error {
			node, err := z.client.Get(ctx, znode)
			node.Path, node.Err = znode, err
			mu.Lock()
			defer mu.Unlock()
			tree.Nodes[znode] = node
			return fatal(err)
		})
	}
	return tree, reads.Wait()
}
