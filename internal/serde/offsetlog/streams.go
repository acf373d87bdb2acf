package offsetlog

// The records of a Streams group mirror those of a KIP-848 group, and decode into the same types. Its members own
// tasks: in Partitions, a Subtopology stands in place of the topic.

const firstStreamsKey, lastStreamsKey = 17, 23

// Streams reports the key of a Streams group's record.
func (k Key) Streams() bool { return k.Version >= firstStreamsKey && k.Version <= lastStreamsKey }

// A Topology says which topics the tasks of a Streams group read and write.
type Topology struct {
	Epoch         int32         `json:"epoch"`
	Subtopologies []Subtopology `json:"subtopologies"`
}

// A Subtopology is one of a Topology.
type Subtopology struct {
	ID                 string   `json:"id"`
	Sources            []string `json:"sources"`
	SourceRegexes      []string `json:"source_regexes"`
	Changelogs         []string `json:"changelogs"`
	RepartitionSinks   []string `json:"repartition_sinks"`
	RepartitionSources []string `json:"repartition_sources"`
}

// streamsValue reads what differs from a KIP-848 record, up to the last field that it needs. The literals name their
// fields in the order of the bytes.
func (r *reader) streamsValue(rec *Record) {
	switch rec.Kind {
	case KindEpoch:
		rec.Epoch = &Epoch{Epoch: r.Int32()}
	case KindMember:
		rec.Member = &Member{
			InstanceID: r.CompactNullableString(), RackID: r.CompactNullableString(), ClientID: r.CompactString(),
			ClientHost: r.CompactString(), Subscription: []string{}, RebalanceTimeoutMs: nilIfUnset(r.Int32(), true),
		}
	case KindTarget:
		rec.Target = &Target{Partitions: list(r, r.tasks), Standby: list(r, r.tasks), Warmup: list(r, r.tasks)}
	case KindCurrent:
		rec.Current = &Current{
			Epoch: r.Int32(), PreviousEpoch: r.Int32(),
			State:    memberState(r.Int8() - 1), // here they count from 1
			Assigned: list(r, r.tasks), Standby: list(r, r.tasks), Warmup: list(r, r.tasks), Revoking: list(r, r.tasks),
		}
	case KindTopology:
		rec.Topology = &Topology{Epoch: r.Int32(), Subtopologies: list(r, r.subtopology)}
	default:
		r.modernValue(rec)
	}
}

func (r *reader) tasks() Partitions {
	p := Partitions{Subtopology: r.CompactString(), Partitions: list(r, r.Int32)}
	r.tags()
	return p
}

func (r *reader) subtopology() Subtopology {
	s := Subtopology{
		ID: r.CompactString(), Sources: list(r, r.CompactString), SourceRegexes: list(r, r.CompactString),
		Changelogs: list(r, r.internalTopic), RepartitionSinks: list(r, r.CompactString), RepartitionSources: list(r, r.internalTopic),
	}
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- { // the topics that are joined, as indexes into three of the lists above
		for range 3 {
			list(r, r.Int16)
		}
		r.tags()
	}
	r.tags()
	return s
}

// internalTopic returns the name of: name, partitions i32, replicas i16, configs [key, value].
func (r *reader) internalTopic() string {
	name := r.CompactString()
	r.Int32()
	r.Int16()
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		r.CompactString()
		r.CompactString()
		r.tags()
	}
	r.tags()
	return name
}
