// Package schemas shows the subjects and versions of the Schema Registry, and checks and registers schemas.
package schemas

import (
	"kwhere/internal/cluster"
	"kwhere/internal/schemas"
	"kwhere/internal/serde/registry"
	"kwhere/views/kit"
)

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Named("schemas", "the registry's subjects and versions", func(s *kit.Session) { open(s, kit.Topic{}) }).Needing(needsRegistry),
	kit.Offer(kit.Quiet(kit.Keyed("V", "topic's schemas", "show the subjects that are named after the topic")), open).
		Needing(needsRegistry),
}

func needsRegistry(s *kit.Session) string {
	if s.Settings.Registry.URL == "" {
		return schemas.ErrNoRegistry.Error()
	}
	return ""
}

// browser is what the screens share.
type browser struct {
	*kit.Session
	client *registry.Client
	err    error
}

func open(s *kit.Session, topic kit.Topic) {
	b := kit.Keep(s, "", func() *browser {
		client, err := cluster.OpenRegistry(s.Settings)
		if err == nil {
			s.OnClose(client.Close)
		}
		return &browser{s, client, err}
	})
	if b.err != nil {
		s.Shell.Fail(b.err)
		return
	}
	b.openSubjects(topic.Name)
}
