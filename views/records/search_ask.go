package records

import (
	"cmp"
	"strings"

	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/ui"
	"kwhere/views/kit"
)

// searchPlace is where a query's topics are looked for, and how they are read.
type searchPlace struct {
	// logDirs, if set, take the place of the brokers.
	logDirs []string
	// log, if set, is all there is to search. absent names the offsets that its files lack.
	log    *disk.Log
	absent []error
	// partition is the only one searched, for as long as the query names only its topic.
	partition   *int32
	topic       string
	uncommitted bool
	// latest, if set, is the newest record of each key there, and all that is searched.
	latest records.Source
	// quotesRecord keeps a search out of all histories, since its text came from a record and was not typed.
	quotesRecord bool
}

// everyTopic is the brokers or, without a cluster, the log directories.
func everyTopic(s *kit.Session) searchPlace {
	if s.Cluster == nil {
		return onDisk(s)
	}
	return searchPlace{}
}

func onDisk(s *kit.Session) searchPlace {
	return searchPlace{logDirs: s.Settings.LogDirs, uncommitted: true}
}

func (p searchPlace) isOnDisk() bool { return p.log != nil || p.logDirs != nil }

func (p searchPlace) partitionFor(q records.Query) *int32 {
	if q.Topics != p.topic {
		return nil
	}
	return p.partition
}

func (p searchPlace) newSearch(s *kit.Session, q records.Query) *records.Search {
	search := &records.Search{Query: q, Decoder: s.RecordDecoder(""), Decoders: s.ChosenDecoders(), Uncommitted: p.uncommitted}
	switch partition := p.partitionFor(q); {
	case p.latest != nil:
		search.Scope, search.Decoder = records.Only(p.latest), s.RecordDecoder(p.topic)
	case p.log != nil:
		search.Scope, search.Decoder = records.Only(records.Disk(p.log.Log, p.absent...)), s.RecordDecoder(p.log.Topic)
	case p.logDirs != nil:
		search.Scope = records.InLogDirs(p.logDirs, true)
	case partition != nil:
		search.Scope = records.OnBrokers(s.Cluster.Kafka, *partition)
	default:
		search.Scope = records.OnBrokers(s.Cluster.Kafka)
	}
	return search
}

func needsRecords(s *kit.Session) string {
	if s.Cluster == nil && len(s.Settings.LogDirs) == 0 {
		return "no cluster is connected, and no log directory was given"
	}
	return ""
}

func needsLogDirs(s *kit.Session) string {
	if len(s.Settings.LogDirs) == 0 {
		return "start kwhere with --log-dir"
	}
	return ""
}

// findInTopics starts with the marked topics, and without marks with all.
func findInTopics(s *kit.Session, about kit.SomeTopics) {
	var query records.Query
	if marked, ok := about.(kit.Topics); ok {
		query.Topics = strings.Join(marked, " ")
	}
	askSearch(s, everyTopic(s), query, s.Shell.Push)
}

func findInAll(s *kit.Session) { askSearch(s, everyTopic(s), records.Query{}, s.Shell.Push) }

func findOnDisk(s *kit.Session) { askSearch(s, onDisk(s), records.Query{}, s.Shell.Push) }

// searchAllTopics stays on disk for a record that was read there.
func searchAllTopics(s *kit.Session, about kit.Search) {
	place := everyTopic(s)
	if path := about.From.LogPath; path != "" {
		place = onDisk(s)
		if len(place.logDirs) == 0 {
			place.logDirs = []string{path}
		}
	}
	place.quotesRecord = true
	s.Shell.Push(newSearchScreen(s, place, records.Everywhere(about.Text)))
}

// askQuery searches what the screen shows, and starts from its last search.
func (v *screen) askQuery() {
	place := searchPlace{log: v.log, absent: v.absent, topic: v.topic, partition: v.partition, uncommitted: v.browser.Uncommitted}
	query := v.query
	query.Topics = v.topic
	askSearch(v.Session, place, query, func(search ui.Screen) {
		v.query = search.(*searchScreen).query
		v.Shell.Push(search)
	})
}

// askSearch has show put a [searchScreen] in view.
func askSearch(s *kit.Session, place searchPlace, q records.Query, show func(ui.Screen)) {
	const times = "2026-12-25 14:05, 09:30 or -15m"
	text := kit.Prefilled("text", q.Text, "An id or any text, in the key, the value or a header.")
	key := kit.Prefilled("key", q.Key, "The exact key, as keys are decoded. The partitions that it hashes to go first.")
	where := kit.Prefilled("jq", q.Where, `As in .value.total > 100, or .headers[].key == "trace".`)
	topics := kit.Prefilled("topics", q.Topics, "Names, or patterns with * and ?. A pattern matches no internal topic.")
	from := kit.Prefilled("from", q.From, "As in "+times+". A start makes a search of large topics quick.")
	to := kit.Prefilled("to", q.To, "As in "+times+". Records at that time are left out.")
	match := kit.Prefilled("text as", string(cmp.Or(q.Match, records.Anywhere)), "How the text is matched.",
		string(records.Anywhere), string(records.WholeWord), string(records.AnyCase), string(records.Regexp))
	if !place.quotesRecord {
		text.History, key.History, where.History, topics.History = "search text", "search key", "search jq", "search topics"
	}
	topics.Placeholder, from.Placeholder, to.Placeholder = "all", "the oldest record", "now"

	dialog := &ui.Dialog{Title: "Search", Verb: "search", Fields: []*ui.Field{text, key, where, topics, from, to, match},
		Choices: []ui.Action{searchesAction(s, place)}}
	switch {
	case place.log != nil, place.latest != nil:
		dialog.Title, dialog.Fields = "Search "+place.name(q), []*ui.Field{text, key, where, from, to, match}
	case place.logDirs != nil:
		dialog.Title = "Search the log directories"
	case place.partitionFor(q) != nil:
		dialog.Title = "Search " + place.name(q)
	}
	dialog.Submit = func() error {
		// A pasted id often comes with a space, which would hide it. A regular expression can ask for one.
		query := records.Query{Text: kit.Typed(text), Key: key.Value(), Where: kit.Typed(where),
			Topics: kit.Typed(topics), From: kit.Typed(from), To: kit.Typed(to)}
		if how := records.TextMatch(match.Value()); how != records.Anywhere {
			query.Match = how
		}
		if query.Match == records.Regexp {
			query.Text = text.Value()
		}
		if err := query.Check(); err != nil {
			return err
		}
		if !place.quotesRecord {
			rememberSearch(s, query)
		}
		show(newSearchScreen(s, place, query))
		return nil
	}
	s.Shell.Ask(dialog)
}
