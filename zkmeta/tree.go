package zkmeta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"
)

// maxInFlight hides the round trips of a bulk read, and stays far below the
// 1,000 outstanding requests at which ZooKeeper throttles all of its clients.
const maxInFlight = 64

// znode is the answer to one read.
type znode struct {
	data     []byte
	children []string // sorted
	stat     *zk.Stat
	topic    *Topic // the decoded data, kept so that a mirror decodes it once
}

// tree reads below a chroot in one session: from ZooKeeper, or through a mirror.
type tree struct {
	session *session
	chroot  string
	mirror  *mirror
}

func (t tree) get(ctx context.Context, path string) (*znode, error) {
	return t.read(ctx, path, readData)
}

// children treats a missing znode as one without children.
func (t tree) children(ctx context.Context, path string) ([]string, error) {
	node, err := t.read(ctx, path, readChildren)
	if err != nil {
		return nil, unlessMissing(err)
	}
	return node.children, nil
}

func (t tree) read(ctx context.Context, path string, kind readKind) (node *znode, err error) {
	key := readKey{"/" + strings.Trim(t.chroot+path, "/"), kind}
	if t.mirror != nil {
		node, err = t.mirror.read(ctx, key)
	} else {
		node, err = t.session.read(ctx, key, false)
	}
	switch {
	case err == nil:
		return node, nil
	case errors.Is(err, zk.ErrNoNode):
		return nil, fmt.Errorf("%s is %w", maskPath(key.path), ErrNotFound)
	case errors.Is(err, zk.ErrNoAuth):
		return nil, fmt.Errorf("%w %s: its ACL asks for other credentials", ErrDenied, maskPath(key.path))
	}
	return nil, err
}

type readKind int

const (
	readData readKind = iota
	readChildren
	readExists
)

// readKey names a read by its absolute path.
type readKey struct {
	path string
	kind readKind
}

// read sends one request. Events of a watch arrive through the session's
// callback, so the library's channels are dropped.
func (s *session) read(ctx context.Context, key readKey, watch bool) (*znode, error) {
	return s.request(ctx, func() (*znode, error) {
		var n znode
		var err error
		exists := true
		switch {
		case key.kind == readData && watch:
			n.data, n.stat, _, err = s.conn.GetW(key.path)
		case key.kind == readData:
			n.data, n.stat, err = s.conn.Get(key.path)
		case key.kind == readChildren && watch:
			n.children, n.stat, _, err = s.conn.ChildrenW(key.path)
		case key.kind == readChildren:
			n.children, n.stat, err = s.conn.Children(key.path)
		case watch:
			exists, n.stat, _, err = s.conn.ExistsW(key.path)
		default:
			exists, n.stat, err = s.conn.Exists(key.path)
		}
		if err == nil && !exists {
			err = zk.ErrNoNode
		}
		if err != nil {
			return nil, err
		}
		slices.Sort(n.children)
		return &n, nil
	})
}

func unlessMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// isZnodeError reports an error that affects only one znode, so that the others can still be read.
func isZnodeError(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDenied) || errors.Is(err, ErrUndecodable)
}

// readAll reads every item, a bounded number at a time, and keeps their order. It leaves out those that have gone since
// they were listed. For another error of a single znode, read must record it in its result. Any other error ends the
// whole read.
func readAll[In, Out any](ctx context.Context, items []In, read func(context.Context, In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	gone := make([]bool, len(items))
	var taken atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range min(len(items), maxInFlight) {
		workers.Go(func() (err error) {
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				results[i], err = read(ctx, items[i])
				if err != nil && !isZnodeError(err) {
					return err
				}
				gone[i] = errors.Is(err, ErrNotFound)
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	kept := results[:0]
	for i, result := range results {
		if !gone[i] {
			kept = append(kept, result)
		}
	}
	return kept, nil
}

// load reads a znode and decodes its data.
func load[T any](ctx context.Context, t tree, path string, decode func([]byte) (T, error)) (T, *znode, error) {
	node, err := t.get(ctx, path)
	if err != nil {
		var zero T
		return zero, nil, err
	}
	value, err := decode(node.data)
	return value, node, t.undecodable(path, err)
}

func (t tree) undecodable(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w %s: %w", ErrUndecodable, maskPath(t.chroot+path), err)
}
