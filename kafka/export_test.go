package kafka

// LimitFetches lets a test reach with little data what takes many replies.
func (r *Reader) LimitFetches(bytes int) *Reader {
	r.maxFetch = bytes
	return r
}
