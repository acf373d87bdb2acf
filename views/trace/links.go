// Package trace follows one record to its bytes on disk and to the groups that read it.
package trace

import (
	"kwhere/internal/explain/trace"
	"kwhere/views/kit"
)

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed(kit.TraceKey, "trace", "find the newest record with a key, and follow it"), askKey),
	kit.Offer(kit.Keyed(kit.TraceKey, "trace", "follow this record to its bytes on disk and its groups"), traceRecord).Leading(),
	kit.Opens(func(s *kit.Session, about kit.Key) { traceKey(s, about.Topic, trace.Key{Bytes: about.Key}) }),
}
