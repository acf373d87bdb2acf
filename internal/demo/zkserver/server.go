// Package zkserver is a small ZooKeeper server for the simulated demo and for
// tests. Clients can read and watch its tree; only Go code can change it.
package zkserver

import (
	"fmt"
	"net"
	"sync"
	"time"
)

// Server is one ZooKeeper server on a loopback port. Its methods are safe for
// concurrent use. Paths are absolute.
type Server struct {
	listener net.Listener
	running  sync.WaitGroup

	mu          sync.Mutex
	root        *node
	zxid        int64
	conns       map[*conn]struct{}
	sessions    map[int64]struct{}
	lastSession int64
	guarded     map[string]string // path to the digest that may read it
	frozen      bool
	thawed      sync.Cond
	closed      bool
	reads       int
	writes      int
}

// Start serves an empty tree on a free port of 127.0.0.1.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the simulated ZooKeeper: %w", err)
	}
	now := time.Now().UnixMilli()
	s := &Server{
		listener:    listener,
		root:        &node{ctime: now, mtime: now},
		conns:       map[*conn]struct{}{},
		sessions:    map[int64]struct{}{},
		lastSession: ephemeralOwner,
		guarded:     map[string]string{},
	}
	s.thawed.L = &s.mu
	s.running.Go(s.accept)
	return s, nil
}

// Addr returns the server's host:port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Close drops every client and waits until the server has stopped.
func (s *Server) Close() {
	s.listener.Close()
	s.mu.Lock()
	s.closed = true
	s.dropAll()
	s.thawed.Broadcast()
	s.mu.Unlock()
	s.running.Wait()
}

// ExpireSessions drops every client and forgets its session. Ephemeral znodes
// stay, since no client owns them.
func (s *Server) ExpireSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
	s.dropAll()
}

// Disconnect drops every client, but lets it resume its session.
func (s *Server) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropAll()
}

// Freeze makes the server accept connections and answer nothing, as in a long
// garbage collection, until it is called with false.
func (s *Server) Freeze(frozen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = frozen
	s.thawed.Broadcast()
}

// Deny refuses the data and children of path, and of all below it, to clients
// that have not authenticated with digest ("user:password"). With an empty
// digest it refuses everyone.
func (s *Server) Deny(path, digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guarded[path] = digest
}

// Requests counts the reads served and the writes refused so far.
func (s *Server) Requests() (reads, writes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads, s.writes
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		if err != nil {
			return
		}
		c := newConn(s, socket)
		s.mu.Lock()
		if s.closed {
			socket.Close()
		} else {
			s.conns[c] = struct{}{}
			s.running.Go(c.readLoop)
			s.running.Go(c.writeLoop)
		}
		s.mu.Unlock()
	}
}

func (s *Server) dropAll() {
	for c := range s.conns {
		c.socket.Close()
		delete(s.conns, c)
	}
}
