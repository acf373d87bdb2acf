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
// It checks how replies begin: the library would allocate whatever the greeting
// says, 1.2 GB for "HTTP", and panics on a session without a timeout and on an
// event that is shorter than a header.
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
		if err := c.readHead(); err != nil {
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

// readHead reads as much as a header takes. So much of a greeting is:
//
//	size int32 | version int32 | timeout int32 | session int64
func (c *guardedSocket) readHead() error {
	greeting := !c.greeted
	c.greeted = true
	head := c.scratch[:]
	if _, err := io.ReadFull(c.in, head[:sizeEnd]); err != nil && greeting {
		return errHungUp
	} else if err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(head))
	if size < headerEnd-sizeEnd || greeting && size > maxGreeting {
		return errNotZooKeeper
	}
	if _, err := io.ReadFull(c.in, head[sizeEnd:]); err != nil {
		return err
	}
	if greeting {
		timeout, session := int32(binary.BigEndian.Uint32(head[8:])), binary.BigEndian.Uint64(head[12:])
		if session != 0 && timeout <= 0 {
			return errNotZooKeeper
		}
	} else {
		clear(head[xidEnd:zxidEnd])
	}
	c.head, c.body = head, size-(headerEnd-sizeEnd)
	return nil
}
