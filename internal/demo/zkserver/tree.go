package zkserver

import (
	"bytes"
	"path"
	"strings"
	"time"
)

// ephemeralOwner is the session said to own every ephemeral znode.
const ephemeralOwner = 0x1000000000000

type node struct {
	data                []byte
	children            map[string]*node
	czxid, mzxid, pzxid int64
	ctime, mtime        int64
	owner               int64
	version, cversion   int32
}

// Set creates the znode and its parents, or replaces its data. Nil data is
// ZooKeeper's null, which differs from empty.
func (s *Server) Set(path string, data []byte) { s.set(path, data, 0) }

// SetEphemeral is Set for a znode that shows as ephemeral. It lasts until Delete.
func (s *Server) SetEphemeral(path string, data []byte) { s.set(path, data, ephemeralOwner) }

func (s *Server) set(target string, data []byte, owner int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	target = path.Clean("/" + target)
	n := s.find(target)
	if n == nil {
		n = s.create(target)
	} else {
		s.zxid++
		n.mzxid, n.mtime = s.zxid, time.Now().UnixMilli()
		n.version++
		s.fire(eventDataChanged, target)
	}
	n.data, n.owner = bytes.Clone(data), owner
}

func (s *Server) create(target string) *node {
	parentPath := path.Dir(target)
	parent := s.find(parentPath)
	if parent == nil {
		parent = s.create(parentPath)
	}
	s.zxid++
	now := time.Now().UnixMilli()
	n := &node{czxid: s.zxid, mzxid: s.zxid, pzxid: s.zxid, ctime: now, mtime: now}
	if parent.children == nil {
		parent.children = map[string]*node{}
	}
	parent.children[strings.Clone(path.Base(target))] = n
	s.fire(eventCreated, target)
	s.childrenChanged(parent, parentPath)
	return n
}

// Delete removes the znode and all below it. A missing one is no error.
func (s *Server) Delete(target string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	target = path.Clean("/" + target)
	if target != "/" && s.find(target) != nil {
		s.remove(s.find(path.Dir(target)), target)
	}
}

func (s *Server) remove(parent *node, target string) {
	name := path.Base(target)
	n := parent.children[name]
	for child := range n.children {
		s.remove(n, target+"/"+child)
	}
	s.zxid++
	delete(parent.children, name)
	s.fire(eventDeleted, target)
	s.childrenChanged(parent, path.Dir(target))
}

func (s *Server) childrenChanged(n *node, path string) {
	n.pzxid = s.zxid
	n.cversion++
	s.fire(eventChildrenChanged, path)
}

func (s *Server) find(path string) *node {
	n := s.root
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			continue
		}
		n = n.children[name]
		if n == nil {
			return nil
		}
	}
	return n
}
