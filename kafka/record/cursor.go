package record

import "encoding/binary"

// cursor reads fields off a slice. A read past the end sets failed and returns
// nothing, so that callers check once, at the end.
type cursor struct {
	rest   []byte
	failed bool
}

// done reports whether everything was read, and no more.
func (c *cursor) done() bool { return !c.failed && len(c.rest) == 0 }

func (c *cursor) varint() int64 {
	var u uint64
	var n int
	switch b := c.rest; { // nearly all have one or two bytes
	case len(b) > 0 && b[0] < 0x80:
		u, n = uint64(b[0]), 1
	case len(b) > 1 && b[1] < 0x80:
		u, n = uint64(b[0]&0x7f)|uint64(b[1])<<7, 2
	default:
		u, n = binary.Uvarint(b)
		if n <= 0 {
			c.failed = true
			return 0
		}
	}
	c.rest = c.rest[n:]
	return int64(u>>1) ^ -int64(u&1)
}

func (c *cursor) int32() int64 {
	if b := c.take(4); b != nil {
		return int64(int32(be.Uint32(b)))
	}
	return 0
}

// take returns the next n bytes, or nil (null) for a negative n.
func (c *cursor) take(n int64) []byte {
	if n < 0 {
		return nil
	}
	if n > int64(len(c.rest)) {
		c.failed = true
		return nil
	}
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}
