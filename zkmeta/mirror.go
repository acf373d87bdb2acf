package zkmeta

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/go-zookeeper/zk"
)

// watches is what a session knows of its watches. ZooKeeper's cannot be removed
// through the library, which also keeps a channel for each request for one. So
// a watch is set only if none is pending, and all mirrors share its event.
type watches struct {
	mu      sync.Mutex
	pending map[readKey]*watch
	mirrors map[*mirror]struct{}
}

// A watch is listed before its request goes out and marked set after the reply.
// An event in between removes it from the list, so it is never wrongly trusted.
type watch struct{ set bool }

// mirror keeps the answers to reads until a watch says that they are stale. So
// running the same reads again asks ZooKeeper only for what has changed.
type mirror struct {
	session *session
	stale   chan struct{}
	// The lock of the session's watches guards the rest.
	answers map[readKey]*answer
	pass    int
}

// An answer is listed before its request goes out, for the same reason as a watch.
type answer struct {
	known bool
	node  *znode // nil if the znode is missing
	pass  int    // the last one that used it
}

func (s *session) newMirror() *mirror {
	m := &mirror{session: s, stale: make(chan struct{}, 1), answers: map[readKey]*answer{}}
	w := &s.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mirrors == nil {
		w.mirrors, w.pending = map[*mirror]struct{}{}, map[readKey]*watch{}
	}
	w.mirrors[m] = struct{}{}
	return m
}

func (m *mirror) close() {
	w := &m.session.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.mirrors, m)
}

// endPass forgets the answers that were not used since it was last called.
func (m *mirror) endPass() {
	w := &m.session.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(m.answers, func(_ readKey, a *answer) bool { return a.pass != m.pass })
	m.pass++
}

func (m *mirror) read(ctx context.Context, key readKey) (*znode, error) {
	w := &m.session.watches
	w.mu.Lock()
	a := m.answers[key]
	if a == nil {
		a = new(answer)
		m.answers[key] = a
	}
	a.pass = m.pass
	w.mu.Unlock()
	if !a.known { // a pass reads each key once, so no one else touches these fields
		node, err := m.session.readWatched(ctx, key)
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
		a.node, a.known = node, true
	}
	if a.node == nil {
		return nil, zk.ErrNoNode
	}
	return a.node, nil
}

// readWatched reads a znode and makes sure of an event when the answer changes.
// Only an exists request can watch a missing znode.
func (s *session) readWatched(ctx context.Context, key readKey) (*znode, error) {
	for {
		node, err := s.watchOnce(ctx, key)
		if !errors.Is(err, zk.ErrNoNode) {
			return node, err
		}
		if _, err := s.watchOnce(ctx, readKey{key.path, readExists}); err != nil {
			return nil, err
		}
	}
}

func (s *session) watchOnce(ctx context.Context, key readKey) (*znode, error) {
	w := &s.watches
	w.mu.Lock()
	pending := w.pending[key]
	if pending == nil {
		pending = new(watch)
		w.pending[key] = pending
	}
	wasSet := pending.set
	w.mu.Unlock()

	node, err := s.read(ctx, key, !wasSet)
	if err == nil || key.kind == readExists && errors.Is(err, zk.ErrNoNode) {
		w.mu.Lock()
		pending.set = true
		w.mu.Unlock()
	}
	return node, err
}

// fire runs on the library's receiving goroutine, before any later reply.
func (w *watches) fire(e zk.Event) {
	var kinds []readKind
	switch e.Type {
	case zk.EventNodeChildrenChanged:
		kinds = []readKind{readChildren}
	case zk.EventNodeDataChanged:
		kinds = []readKind{readData, readExists}
	case zk.EventNodeCreated, zk.EventNodeDeleted:
		kinds = []readKind{readData, readExists, readChildren}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, kind := range kinds {
		key := readKey{e.Path, kind}
		delete(w.pending, key)
		for m := range w.mirrors {
			m.forget(key)
		}
	}
}

func (m *mirror) forget(key readKey) {
	if m.answers[key] == nil {
		return
	}
	delete(m.answers, key)
	select {
	case m.stale <- struct{}{}:
	default:
	}
}
