package replay

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"kwhere/kafka/record"
)

func TestVersion1KeepsOpening(t *testing.T) {
	text, err := os.ReadFile("testdata/progress-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	parse := func(text []byte) (*progress, error) {
		p := &progress{sent: map[string]bool{}}
		return p, p.parse(text)
	}
	p, err := parse(text)
	const want = "map[a:true long ago:true] map[b:true c:true] {1798624800000 [{t x 1 7 [{c 1 true} {e 3 false}]}]}"
	if got := fmt.Sprint(p.finishedWith("r"), p.sent, p.round); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if p, err := parse(text[:len(text)-5]); err != nil || len(p.round.Targets[0].Records) != 3 {
		t.Errorf("a crash within the last line gives %v, %v", p.round, err)
	}
	for old, refusal := range map[string]string{`"version":1`: "has version 19", `"sent":["b"]`: "line 4 "} {
		if _, err := parse(bytes.Replace(text, []byte(old), []byte(old+"9"), 1)); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("got %v, want %s", err, refusal)
		}
	}
	// A file holds hashes, so these are part of its format.
	if got := contentHash(&record.Record{Value: []byte{}, Headers: []record.Header{{Key: "h"}}}); got != "20e7f274dfd001e35ec48595" {
		t.Errorf("the hash is %s", got)
	}
}

func TestAReplayIsForgottenOnlyWhenOldAndFarBehind(t *testing.T) {
	old, recent := finished{At: 1, IDs: []string{"a"}}, finished{At: time.Now().UnixMilli(), IDs: []string{"b"}}
	large := finished{At: recent.At, IDs: make([]string, minRemembered)}
	if kept := worthKeeping([]finished{old, recent}); len(kept) != 2 {
		t.Errorf("of a few, %d are kept", len(kept))
	}
	if kept := worthKeeping([]finished{old, recent, large}); len(kept) != 2 || kept[0].At != recent.At {
		t.Errorf("of many, %d are kept", len(kept))
	}
}
