package offsetlog

import (
	"bytes"
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kbin"
)

// JSON gives the key as an object with only the fields of its Kind.
func (k Key) JSON() []byte {
	out := struct {
		Kind      Kind   `json:"type"`
		Group     string `json:"group"`
		Topic     string `json:"topic,omitempty"`
		Partition *int32 `json:"partition,omitempty"`
		MemberID  string `json:"member_id,omitempty"`
		Regex     string `json:"regex,omitempty"`
		Record    Kind   `json:"record,omitempty"`
	}{k.Kind, k.Group, k.Topic, nil, k.MemberID, k.Regex, ""}
	if k.Streams() && k.Kind != kindStreams {
		out.Kind, out.Record = kindStreams, k.Kind
	}
	if k.Kind == KindCommit {
		out.Partition = &k.Partition
	}
	return marshal(out)
}

// KeyJSON decodes a key into JSON. Of the key of a share group, it reads only the group, which comes first.
func KeyJSON(key []byte) ([]byte, error) {
	k, err := DecodeKey(key)
	if kind := unreadKind(k.Version); kind != "" && k.Kind == "" {
		r := kbin.Reader{Src: key[2:]}
		k.Kind, k.Group = kind, r.String()
		if r.Ok() {
			err = nil
		}
	}
	return k.JSON(), err
}

// ValueJSON gives the value as an object, or null for a tombstone.
func (r Record) ValueJSON() []byte {
	switch r.Kind {
	case KindCommit:
		return marshal(r.Commit)
	case KindClassic:
		return marshal(r.Classic)
	case KindEpoch:
		return marshal(r.Epoch)
	case KindTopics:
		return marshal(r.Topics)
	case KindMember:
		return marshal(r.Member)
	case KindTargetEpoch:
		return marshal(r.TargetEpoch)
	case KindTarget:
		return marshal(r.Target)
	case KindCurrent:
		return marshal(r.Current)
	case KindTopology:
		return marshal(r.Topology)
	default:
		return marshal(r.Resolved)
	}
}

// marshal leaves < > & as they are, so that a search finds them.
func marshal(v any) []byte {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // strings and integers cannot fail
	return bytes.TrimSpace(out.Bytes())
}
