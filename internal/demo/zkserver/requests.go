package zkserver

import "strings"

const (
	opExists       = 3
	opGetData      = 4
	opGetACL       = 6
	opGetChildren  = 8
	opSync         = 9
	opPing         = 11
	opGetChildren2 = 12
	opAuth         = 100
	opSetWatches   = 101
	opClose        = -11

	codeOK            = 0
	codeUnimplemented = -6
	codeNoNode        = -101
	codeNoAuth        = -102
	codeNotReadOnly   = -119
)

// connect starts or resumes a session. A reply with session 0 means expired.
func (c *conn) connect(in *reader) bool {
	s := c.server
	protocol, _, timeout, session := in.int32(), in.int64(), in.int32(), in.int64()
	if in.short {
		return false
	}
	if session == 0 {
		s.lastSession++
		session = s.lastSession
		s.sessions[session] = struct{}{}
	} else if _, alive := s.sessions[session]; !alive {
		session, timeout = 0, 0
	}
	c.session = session
	c.send(packet(nil).int32(protocol).int32(timeout).int64(session).buffer(make([]byte, 16)))
	return session != 0
}

// answer replies to a request and reports whether the session goes on.
func (c *conn) answer(in *reader) bool {
	s := c.server
	xid, op := in.int32(), in.int32()
	var body packet
	var code int32
	switch op {
	case opPing:
	case opClose:
		delete(s.sessions, c.session)
	case opAuth:
		_, _, c.digest = in.int32(), in.string(), in.string()
	case opSetWatches:
		c.restoreWatches(in)
	case opSync:
		body = body.string(in.string())
	case opExists, opGetData, opGetChildren, opGetChildren2:
		s.reads++
		body, code = c.read(op, in.string(), in.bool())
	case opGetACL:
		code = codeUnimplemented
	default:
		s.writes++
		code = codeNotReadOnly
	}
	c.send(append(packet(nil).header(xid, s.zxid, code), body...))
	return op != opClose
}

func (c *conn) read(op int32, path string, watch bool) (body packet, code int32) {
	n := c.server.find(path)
	if op == opExists && watch {
		c.dataWatches[path] = true
	}
	switch {
	case n == nil:
		return nil, codeNoNode
	case op == opExists:
		return body.stat(n), codeOK
	case !c.mayRead(path):
		return nil, codeNoAuth
	case op == opGetData:
		if watch {
			c.dataWatches[path] = true
		}
		return body.buffer(n.data).stat(n), codeOK
	}
	if watch {
		c.childWatches[path] = true
	}
	body = body.children(n)
	if op == opGetChildren2 {
		body = body.stat(n)
	}
	return body, codeOK
}

func (c *conn) mayRead(path string) bool {
	for guarded, digest := range c.server.guarded {
		below := path == guarded || strings.HasPrefix(path, guarded+"/")
		if below && (digest == "" || digest != c.digest) {
			return false
		}
	}
	return true
}
