package zkmeta

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"
)

// Node is one znode, with its secrets masked.
type Node struct {
	Path    string // relative to the chroot
	Data    []byte // nil if the znode has no data, which differs from empty
	Masked  bool   // Data differs from what is stored
	Summary string // what the znode means, in one line; empty if it is not Kafka's
	Stat    Stat
	Err     error // in a List, why this znode could not be read
}

// Name returns the last part of the path.
func (n Node) Name() string { return path.Base(n.Path) }

// Stat is what ZooKeeper records about a znode.
type Stat struct {
	Version        int32 // how often the data has changed
	Created        time.Time
	Modified       time.Time
	EphemeralOwner int64 // the owner's session id; 0 for a persistent znode
	Children       int
	Size           int // of the stored data
}

// Get reads the znode at path, which is relative to the chroot.
func (c *Client) Get(ctx context.Context, path string) (Node, error) {
	t, path, err := c.locate(ctx, path)
	if err != nil {
		return Node{}, err
	}
	node, err := t.node(ctx, path)
	if err != nil {
		return Node{}, err
	}
	return node, nil
}

// Children returns the names below path: numbers by value, then the others in
// order. The id of a delegation token is a secret, so a stand-in takes its
// place, which works in paths as the id would.
func (c *Client) Children(ctx context.Context, path string) ([]string, error) {
	t, path, err := c.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	node, err := t.read(ctx, path, readChildren)
	if err != nil {
		return nil, err
	}
	names := node.children
	if holdsTokens.MatchString(path) {
		for i, id := range names {
			names[i] = maskTokenID(id)
		}
	}
	slices.SortFunc(names, compareNames)
	return names, nil
}

// List reads every znode directly below path, in the order of Children. It
// costs one request for each.
func (c *Client) List(ctx context.Context, path string) ([]Node, error) {
	t, path, err := c.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	parent, err := t.read(ctx, path, readChildren)
	if err != nil {
		return nil, err
	}
	nodes, err := readAll(ctx, parent.children, func(ctx context.Context, name string) (Node, error) {
		return t.node(ctx, strings.TrimSuffix(path, "/")+"/"+name)
	})
	slices.SortFunc(nodes, func(a, b Node) int { return compareNames(a.Name(), b.Name()) })
	return nodes, err
}

func compareNames(a, b string) int {
	rank := func(name string) int64 {
		if id, ok := parseID(name); ok {
			return int64(id)
		}
		return 1 << 31
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
}

// locate cleans a caller's path, and turns stand-ins back into token ids.
func (c *Client) locate(ctx context.Context, shown string) (t tree, stored string, err error) {
	shown, err = cleanPath(shown)
	if err != nil {
		return tree{}, "", err
	}
	t, err = c.tree(ctx)
	if err != nil {
		return tree{}, "", err
	}
	for _, name := range splitPath(shown) {
		if holdsTokens.MatchString(stored) && tokenStandIn.MatchString(name) {
			ids, err := t.children(ctx, stored)
			if err != nil {
				return tree{}, "", err
			}
			if i := slices.IndexFunc(ids, func(id string) bool { return maskTokenID(id) == name }); i >= 0 {
				name = ids[i]
			}
		}
		stored += "/" + name
	}
	return t, cmp.Or(stored, "/"), nil
}

func (t tree) node(ctx context.Context, path string) (Node, error) {
	node := Node{Path: maskPath(path)}
	stored, err := t.get(ctx, path)
	if err != nil {
		node.Err = err
		return node, err
	}
	node.Data = maskData(path, stored.data)
	node.Masked = !bytes.Equal(node.Data, stored.data)
	node.Stat = Stat{
		Version:        stored.stat.Version,
		Created:        time.UnixMilli(stored.stat.Ctime),
		Modified:       time.UnixMilli(stored.stat.Mtime),
		EphemeralOwner: stored.stat.EphemeralOwner,
		Children:       int(stored.stat.NumChildren),
		Size:           len(stored.data),
	}
	node.Summary = summarize(node)
	return node, nil
}
