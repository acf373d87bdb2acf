package offsetlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type rawRecord struct {
	Key   []byte `json:"key_b64"`
	Value []byte `json:"value_b64"`
}

func readLines[T any](t testing.TB, name string) []T {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var out []T
	for line := range bytes.Lines(data) {
		var v T
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		out = append(out, v)
	}
	return out
}

// The records come from a 3.8 broker, and the decoded forms from its own classes.
func TestClassicRecordsMatchJava(t *testing.T) {
	type decoded struct {
		KeyVersion   int16 `json:"key_version"`
		ValueVersion int16 `json:"value_version"`
		Type         Kind
		Group, Topic string
		Partition    int32
		Value        any
	}
	notRecorded := cmpopts.IgnoreMapEntries(func(k string, _ any) bool { return strings.HasSuffix(k, "_timeout_ms") })
	raw := readLines[rawRecord](t, "classic.records.jsonl")
	for i, want := range readLines[decoded](t, "classic.decoded.jsonl") {
		rec, err := Decode(raw[i].Key, raw[i].Value)
		got := decoded{rec.Version, rec.ValueVersion, rec.Kind, rec.Group, rec.Topic, rec.Partition, nil}
		if err := errors.Join(err, json.Unmarshal(rec.ValueJSON(), &got.Value)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, notRecorded); diff != "" || rec.Tombstone != (want.Value == nil) {
			t.Errorf("record %d, tombstone %v:\n%s", i, rec.Tombstone, diff)
		}
		if p := PartitionFor(rec.Group, 50); p != 7 {
			t.Errorf("%s is in partition 7, not %d", rec.Group, p)
		}
	}
}

// The bytes were written by Kafka 4.4's generated classes.
func TestNewestRecords(t *testing.T) {
	const id = `"topic_id":"q1Zl-2N_Tkm0c3Rlc3QxMg"`
	want := []string{
		`{"type":"offset","group":"g","topic":"orders","partition":0}{"offset":7,"leader_epoch":0,` +
			`"metadata":"<m>","commit_timestamp":1000,"expire_timestamp":null,` + id + `}`,
		`{"type":"group","group":"g"}{"protocol_type":"connect","generation":2,` +
			`"protocol":"p","leader":"m","state_timestamp":5,"members":[` +
			`{"member_id":"m","instance_id":null,"client_id":"c","client_host":"/h",` +
			`"session_timeout_ms":10,"rebalance_timeout_ms":20,"subscription":null,"assignment":null}]}`,
		`{"type":"group_epoch","group":"g"}{"epoch":3}`,
		`{"type":"group_topics","group":"g"}{"topics":[{` + id + `,"name":"orders","partitions":6}]}`,
		`{"type":"member","group":"g","member_id":"m"}{"instance_id":"i","rack_id":null,"client_id":"c","client_host":"/h",` +
			`"subscription":["orders"],"regex":"o.*","rebalance_timeout_ms":300,"assignor":"range","classic":true}`,
		`{"type":"member","group":"g","member_id":"n"}{"instance_id":null,"rack_id":"r","client_id":"","client_host":"",` +
			`"subscription":[],"regex":null,"rebalance_timeout_ms":null,"assignor":null,"classic":false}`,
		`{"type":"target_epoch","group":"g"}{"epoch":3,"timestamp":2000}`,
		`{"type":"target_assignment","group":"g","member_id":"m"}{"partitions":[{` + id + `,"partitions":[0,2]}]}`,
		`{"type":"current_assignment","group":"g","member_id":"m"}{"epoch":3,"previous_epoch":2,` +
			`"state":"unrevoked_partitions","assigned":[{` + id + `,"partitions":[0,2]}],"revoking":[{` + id + `,"partitions":[1]}]}`,
		`{"type":"regex","group":"g","regex":"o.*"}{"topics":["orders"],"version":8,"timestamp":3000}`,
	}
	var got []string
	for _, raw := range readLines[rawRecord](t, "kafka-4.4.records.jsonl") {
		rec, err := Decode(raw.Key, raw.Value)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, string(rec.JSON())+string(rec.ValueJSON()))
		for n := range len(raw.Value) {
			if _, err := Decode(raw.Key, raw.Value[:n]); err == nil {
				t.Errorf("%s cut to %d bytes decodes", rec.Kind, n)
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownVersionsAreNotDamage(t *testing.T) {
	for _, c := range []struct {
		key, value string
		want       UnknownVersionError
	}{
		{"\x00\x63", "x", UnknownVersionError{Version: 99}},
		{"\x00\x0b\x00\x01g", "x", UnknownVersionError{Version: 11}},
		{"\x00\x02\x00\x01g", "\x00\x05", UnknownVersionError{KindClassic, 5}},
		{"\x00\x03\x00\x01g", "\x00\x01", UnknownVersionError{KindEpoch, 1}},
	} {
		_, err := Decode([]byte(c.key), []byte(c.value))
		if got, ok := errors.AsType[*UnknownVersionError](err); !ok || *got != c.want {
			t.Errorf("%q: %v, want %v", c.key, err, &c.want)
		}
	}
	_, err := Decode([]byte("\x00\x02\x00\x09g"), nil)
	if _, unknown := errors.AsType[*UnknownVersionError](err); err == nil || unknown {
		t.Errorf("a cut key gives %v", err)
	}
}

func TestPartitionForMatchesJava(t *testing.T) {
	for group, want := range map[string]int32{"billing": 9, "polygenelubricants": 0, "组😀": 21, "console-consumer-1": 24} {
		if got := PartitionFor(group, 50); got != want {
			t.Errorf("%s: %d, want %d", group, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, name := range []string{"classic.records.jsonl", "kafka-4.4.records.jsonl"} {
		for _, raw := range readLines[rawRecord](f, name)[:10] {
			f.Add(raw.Key, raw.Value)
		}
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		rec, err := Decode(key, value)
		if err == nil && rec.Tombstone != (string(rec.ValueJSON()) == "null") {
			t.Errorf("tombstone %v with the value %s", rec.Tombstone, rec.ValueJSON())
		}
	})
}
