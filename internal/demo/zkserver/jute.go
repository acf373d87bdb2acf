package zkserver

import "encoding/binary"

// ZooKeeper's encoding, jute, is big-endian. Strings, buffers and lists start
// with an int32 length, which is -1 for null.

// packet is a message being built, without its length.
type packet []byte

func (p packet) int32(v int32) packet { return binary.BigEndian.AppendUint32(p, uint32(v)) }
func (p packet) int64(v int64) packet { return binary.BigEndian.AppendUint64(p, uint64(v)) }

func (p packet) string(s string) packet { return append(p.int32(int32(len(s))), s...) }

func (p packet) buffer(b []byte) packet {
	if b == nil {
		return p.int32(-1)
	}
	return append(p.int32(int32(len(b))), b...)
}

func (p packet) header(xid int32, zxid int64, code int32) packet {
	return p.int32(xid).int64(zxid).int32(code)
}

func (p packet) children(n *node) packet {
	p = p.int32(int32(len(n.children)))
	for name := range n.children {
		p = p.string(name)
	}
	return p
}

func (p packet) stat(n *node) packet {
	const aclVersion = 0
	return p.int64(n.czxid).int64(n.mzxid).int64(n.ctime).int64(n.mtime).
		int32(n.version).int32(n.cversion).int32(aclVersion).int64(n.owner).
		int32(int32(len(n.data))).int32(int32(len(n.children))).int64(n.pzxid)
}

// reader decodes a request. Past the end it gives zero values and sets short.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.rest, r.short = nil, true
		return make([]byte, min(n, 8))
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) bool() bool     { return r.take(1)[0] != 0 }
func (r *reader) int32() int32   { return int32(binary.BigEndian.Uint32(r.take(4))) }
func (r *reader) int64() int64   { return int64(binary.BigEndian.Uint64(r.take(8))) }
func (r *reader) string() string { return string(r.take(max(0, int(r.int32())))) }

func (r *reader) strings() []string {
	var list []string
	for n := r.int32(); n > 0 && !r.short; n-- {
		list = append(list, r.string())
	}
	return list
}
