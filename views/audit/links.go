// Package audit explains how a topic's keys are routed and its records batched.
package audit

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("A", "audit", "explain how the keys are routed and the records batched"), open),
	kit.Opens(func(s *kit.Session, about kit.Routing) { open(s, kit.Topic{Name: about.Topic}) }),
}
