// Package connectors shows Kafka Connect's connectors and tasks, and changes them.
package connectors

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Named("connectors", "Kafka Connect's connectors and tasks", func(s *kit.Session) { open(s, kit.Connector{}) }),
	kit.Opens(open),
}
