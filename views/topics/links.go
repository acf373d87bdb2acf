// Package topics shows topics and their partitions, and changes them.
package topics

import "kwhere/views/kit"

// Links lead to the screens of this package.
var Links = []kit.Link{
	kit.Offer(kit.Keyed("1", "topics", ""), openTopics),
	kit.Opens(openTopic),
	kit.Opens(openAllMoves),
	kit.Named("moves", "watch, throttle or cancel the moves of all topics", func(s *kit.Session) { s.Show(kit.Moves{}) }),
}

// Changes lead to the changes of a topic.
var Changes = []kit.Link{
	kit.Offer(kit.Writing(kit.Keyed("N", "new topic", "create a topic")), askToCreate),
	kit.Offer(kit.Writing(kit.Keyed("e", "edit", configureHelp)), askToConfigure),
	kit.Offer(kit.Changing("C", "set a config", configureHelp), func(s *kit.Session, about kit.Topic) {
		askToConfigure(s, kit.TopicSetting{Topic: about.Name})
	}),
	kit.OfferUnless(refusesInternal("grown"), kit.Changing("+", "grow", "add partitions, after showing the share of keys that move"),
		askToGrow),
	kit.Offer(kit.Changing("E", "elect leaders", "hand the partitions to their preferred leaders"), proposeElection),
	kit.Offer(kit.Changing("R", "reassign", "move the topic's replicas to other brokers"), askToReassign),
	kit.Offer(kit.Quiet(kit.Keyed("W", "watch moves", "watch or cancel the topic's reassignment")), openMoves),
	kit.OfferUnless(refusesInternal("purged"), kit.Changing("X", "purge", "delete records and keep the topic"), askToPurge),
	kit.OfferUnless(refusesInternal("deleted"), kit.Changing("D", "delete topic", "delete the topic, once its name is typed"),
		proposeTopicDeletion),
}

const configureHelp = "set or unset one of the topic's overrides"
