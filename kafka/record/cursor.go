package record

import "encoding/binary"

// cursor reads fields off a slice. A read past the end sets failed and returns
// nothing, so that callers check once, at the end.
type cursor struct {
	data   []byte
	at     int // moving this is much cheaper than slicing data anew
	failed bool
}

// done reports whether everything was read, and no more.
func (c *cursor) done() bool { return !c.failed && c.left() == 0 }

func (c *cursor) left() int { return len(c.data) - c.at }

func (c *cursor) varint() int64 {
	var u uint64
	switch b, at := c.data, c.at; { // nearly all have one or two bytes
	case at < len(b) && b[at] < 0x80:
		u, c.at = uint64(b[at]), at+1
	case at+1 < len(b) && b[at+1] < 0x80:
		u, c.at = uint64(b[at]&0x7f)|uint64(b[at+1])<<7, at+2
	default:
		var n int
		u, n = binary.Uvarint(b[at:])
		if n <= 0 {
			c.failed = true
			return 0
		}
		c.at += n
	}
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
	if n > int64(c.left()) {
		c.failed = true
		return nil
	}
	from := c.at
	c.at += int(n)
	return c.data[from:c.at:c.at]
}
