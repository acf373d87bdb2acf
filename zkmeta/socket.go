package zkmeta

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

// Every packet starts with the size of what follows. All but the first in each
// direction, the greeting, go on with a header:
//
//	request: size int32 | xid int32 | operation int32
//	reply:   size int32 | xid int32 | zxid int64 | error int32
const (
	sizeEnd      = 4
	xidEnd       = 8
	zxidEnd      = 16
	headerEnd    = 20
	opSetWatches = 101
	// maxGreeting is well above the 37 bytes that ZooKeeper sends.
	maxGreeting = 256
)

var (
	errNotZooKeeper = errors.New("the reply is not ZooKeeper's; check the port, and whether it needs TLS")
	errHungUp       = errors.New("the server hung up; it may be a broker, need TLS, lack a quorum, or have reached maxClientCnxns")
)

// guardedSocket stands between the zk library and the server.
//
// It checks sizes: the library would allocate whatever the greeting says, 1.2 GB
// for "HTTP", and panics on an event that is shorter than a header.
//
// It also switches off the library's resuming of a session, which we never need.
// That runs just after a session is announced, so it can meet our first reads.
// It then reads the last zxid, which replies write without a lock, and asks for
// our watches again. So zxids are zeroed, which the library ignores, and that
// request is dropped.
type guardedSocket struct {
	net.Conn
	in      *bufio.Reader
	greeted bool
	scratch [headerEnd]byte
	head    []byte // the checked start of a reply, as far as it is not handed on yet
	body    int64  // how much of the reply follows head
}

func guard(socket net.Conn) *guardedSocket {
	return &guardedSocket{Conn: socket, in: bufio.NewReader(socket)}
}

// Write gets one whole packet. The greeting has zeroes in the operation's place.
func (c *guardedSocket) Write(packet []byte) (int, error) {
	if binary.BigEndian.Uint32(packet[xidEnd:]) == opSetWatches {
		return len(packet), nil // the library waits for a reply only in the background
	}
	return c.Conn.Write(packet)
}

func (c *guardedSocket) Read(p []byte) (int, error) {
	if len(c.head) == 0 && c.body == 0 {
		read := c.readHeader
		if !c.greeted {
			c.greeted, read = true, c.readGreetingSize
		}
		if err := read(); err != nil {
			return 0, err
		}
	}
	if len(c.head) > 0 {
		n := copy(p, c.head)
		c.head = c.head[n:]
		return n, nil
	}
	n, err := c.in.Read(p[:min(int64(len(p)), c.body)])
	c.body -= int64(n)
	return n, err
}

func (c *guardedSocket) readGreetingSize() error {
	size, err := c.readSize()
	if err != nil {
		return errHungUp
	}
	if size > maxGreeting {
		return errNotZooKeeper
	}
	c.head, c.body = c.scratch[:sizeEnd], size
	return nil
}

func (c *guardedSocket) readHeader() error {
	size, err := c.readSize()
	if err != nil {
		return err
	}
	body := size - (headerEnd - sizeEnd)
	if body < 0 {
		return errNotZooKeeper
	}
	if _, err := io.ReadFull(c.in, c.scratch[sizeEnd:]); err != nil {
		return err
	}
	clear(c.scratch[xidEnd:zxidEnd])
	c.head, c.body = c.scratch[:], body
	return nil
}

func (c *guardedSocket) readSize() (int64, error) {
	_, err := io.ReadFull(c.in, c.scratch[:sizeEnd])
	return int64(binary.BigEndian.Uint32(c.scratch[:])), err
}
