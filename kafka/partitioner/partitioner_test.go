package partitioner

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// The file holds the choices of the Java client, librdkafka and sarama.
func TestKeysGoWhereTheRealClientsPutThem(t *testing.T) {
	data, err := os.ReadFile("testdata/routing.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatal("no recorded routes:", err)
	}
	for line := range strings.Lines(string(data)) {
		var route struct {
			KeyHex                   string `json:"key_hex"`
			Partitions               int
			Java, Librdkafka, Sarama *int32
		}
		if err := json.Unmarshal([]byte(line), &route); err != nil {
			t.Fatal(err)
		}
		key, err := hex.AppendDecode([]byte{}, []byte(route.KeyHex))
		if err != nil {
			t.Fatal(err)
		}
		for kind, want := range map[Kind]*int32{
			Murmur2: route.Java, Murmur2Sticky: route.Java, Murmur2Uniform: route.Java,
			CRC32: route.Librdkafka, FNV1a: route.Sarama, RoundRobin: nil,
		} {
			got, ok := kind.ByKey(key, route.Partitions)
			if ok != (want != nil) || ok && got.Partition != *want {
				t.Errorf("%s chose %q for %s", kind, got, line)
			}
		}
	}
}

func TestEmptyKeyIsAKeyAndNullIsNot(t *testing.T) {
	if c, ok := Murmur2.ByKey([]byte{}, 6); !ok || c.Partition != 3 {
		t.Errorf("the empty key: %v, want partition 3", c)
	}
	for _, kind := range Kinds() {
		if c, ok := kind.ByKey(nil, 6); ok {
			t.Errorf("%s hashed a null key: %v", kind, c)
		}
	}
}

func TestParse(t *testing.T) {
	for _, kind := range Kinds() {
		if got, err := Parse(strings.ToUpper(kind.String())); err != nil || got != kind {
			t.Errorf("Parse(%s) = %s, %v", kind, got, err)
		}
	}
	if _, err := Parse("md5"); err == nil || !strings.Contains(err.Error(), "murmur2-sticky") {
		t.Errorf("the error should list the choices: %v", err)
	}
}
