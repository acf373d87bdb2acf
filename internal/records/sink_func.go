package records

// SinkFunc is a [Sink] with nothing to flush. If a scan's workers share one, it must be safe for concurrent use.
type SinkFunc func(*Record) error

// Add implements [Sink].
func (f SinkFunc) Add(r *Record) error { return f(r) }

// Flush implements [Sink].
func (SinkFunc) Flush() error { return nil }
