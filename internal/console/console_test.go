package console

import (
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

func TestHeadersKeepRepeatsNullAndEmptyApart(t *testing.T) {
	got, err := ParseHeaders(" h=1\nh = 2 \nempty=\n\nnull\n" + `"a=b"="x,\xff"` + "\ntracestate=congo=t61,rojo=00f0")
	want := []record.Header{
		{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte("2")}, {Key: "empty", Value: []byte{}},
		{Key: "null"}, {Key: "a=b", Value: []byte("x,\xff")},
		{Key: "tracestate", Value: []byte("congo=t61,rojo=00f0")},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{`a="open`, `a="x" b=2`, `a="C:\dir"`, `source:web`, `auth: YQ==`} {
		if got, err := ParseHeaders(bad); err == nil {
			t.Errorf("%s gave %q", bad, got)
		}
	}
}

func TestHeadersSurviveEditing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var headers []record.Header
		for range rapid.IntRange(0, 4).Draw(t, "count") {
			header := record.Header{Key: rapid.StringMatching(`[a ",:=\\é]{0,3}`).Draw(t, "key")}
			if rapid.Bool().Draw(t, "has value") {
				header.Value = append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "value")...)
			}
			headers = append(headers, header)
		}
		if got, err := ParseHeaders(FormatHeaders(headers)); err != nil || !reflect.DeepEqual(got, headers) {
			t.Fatalf("%s gave %q, %v", FormatHeaders(headers), got, err)
		}
	})
}

func TestOnlyTextThatWasMeantAsJSONIsChecked(t *testing.T) {
	for text, broken := range map[string]bool{
		`{"a":1,}`: true, `{'a':1}`: true, `{a:1}`: true, `[{"a":1}`: true, `[1,2,]`: true, `{“a”:1}`: true,
		`{"a":1}`: false, `[INFO] up`: false, `[2026-01-01] up`: false, `{name}`: false, ``: false,
		"x{\n  \"a\": 1\n}": true, "{x\n  \"a\": 1\n}\n": true, "\n  \"a\": 1\n}": true, "q[\n  1\n]": true,
		"[\n  true\n]": false, "var a = {\n  \"a\": 1\n}": false, "main{\n  color: red\n}": false, `INFO:{"a":1}`: false,
	} {
		if err := CheckJSON([]byte(text)); (err != nil) != broken {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestLogIsBoundedAndIgnoresResultsOfWhatItDropped(t *testing.T) {
	var c Console
	for range maxEntries + 10 {
		c.log.add(producer.Record{Topic: "t"})
	}
	c.log.settle(producer.Result{Tag: 3, Status: producer.StatusFailed})
	c.log.settle(producer.Result{Tag: 11, Status: producer.StatusAcked})
	entries := c.History("t", History{}).Entries
	if oldest := entries[len(entries)-1]; len(entries) != maxEntries || oldest.Tag != 11 || oldest.Result.Status != producer.StatusAcked {
		t.Errorf("%d entries, the oldest %+v", len(entries), oldest)
	}
	c.log.add(producer.Record{Topic: "t", Value: make([]byte, maxBytes+1)})
	if entries := c.History("t", History{}).Entries; len(entries) != 1 {
		t.Errorf("%d entries beside a huge one", len(entries))
	}
}

func TestRefusalCountsAfterItsEntryIsGone(t *testing.T) {
	var c Console
	waiting := c.log.add(producer.Record{Topic: "t"})
	for range maxEntries {
		c.log.add(producer.Record{Topic: "t"})
	}
	before := c.History("t", History{})
	refusal := errors.New("too large")
	c.log.accept(waiting.Tag, "t", partitioner.Choice{}, refusal)
	if refused := c.History("t", before).Refused; refused != 1 || !errors.Is(c.LastError(), refusal) {
		t.Errorf("%d refused, the last with %v", refused, c.LastError())
	}
}
