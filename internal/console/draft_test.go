package console

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kwhere/internal/config/userstate"
	"kwhere/internal/serde"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

func typedDraft(key, value, headers string) Draft {
	d := NewDraft([2]Format{TextFormat(), TextFormat()})
	d.SetText(Key, key)
	d.SetText(Value, value)
	d.SetText(Headers, headers)
	return d
}

func recordOf(t rapid.TB, d Draft, draw Draw) producer.Record {
	t.Helper()
	template, err := d.Template("t")
	if err != nil {
		t.Fatal(err)
	}
	r, _, err := template.Record(draw)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPlaceholdersAreFilledAndTheSameDrawGivesTheSameRecord(t *testing.T) {
	d := typedDraft("{uuid}", `{seq} {uuid} {uuid:b} {now} {time} {int:-3..-1} {pick:a b|c} {key} {other} {{seq}} {!seq} {!!seq}`,
		"id={uuid}")
	draw := NewDraw(7)
	draw.Now = time.UnixMilli(1798624800123)
	r := recordOf(t, d, draw)
	const uuid = `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`
	found := regexp.MustCompile(`^7 (` + uuid + `) (` + uuid + `) 2026-12-30T10:00:00.123Z 1798624800123 -[123] (a b|c) (\d|10) ` +
		regexp.QuoteMeta(`{other} {{seq}} {seq} {!seq}`) + `$`).FindSubmatch(r.Value)
	if found == nil || !bytes.Equal(found[1], r.Key) || bytes.Equal(found[2], r.Key) || !bytes.Equal(r.Headers[0].Value, r.Key) {
		t.Fatalf("got %s, %s, %s", r.Key, r.Value, r.Headers)
	}
	if again := recordOf(t, d, draw); !reflect.DeepEqual(again, r) || bytes.Equal(recordOf(t, d, NewDraw(7)).Key, r.Key) {
		t.Errorf("the same draw gave %s, or another the same", again.Value)
	}
	seen := map[string]bool{}
	for range 300 {
		seen[string(recordOf(t, typedDraft("", "{int:1..2}{int:1..2}{pick:x|}", ""), NewDraw(1)).Value)] = true
	}
	if len(seen) != 8 {
		t.Errorf("the draws were %v", seen)
	}
	for _, bad := range []string{"{int:5..1}", "{int:1-9}", "{pick:a,b}"} {
		if _, err := typedDraft("", bad, "").Template("t"); err == nil || !strings.Contains(err.Error(), "as in") {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}

func TestARecordThatIsNotEditedGoesOutByteForByte(t *testing.T) {
	scraps := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"{", "}", "!", "seq", "uuid}", "{now}", "{int:x}", "{pick:a |b}", " ",
			`\u00e9`, "é"}), 0, 6).Draw(t, "scraps"), "")
	})
	space := rapid.SampledFrom([]string{"", "", " ", "\n", "\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		gap, end := space.Draw(t, "gap"), space.Draw(t, "end")
		value := fmt.Sprintf(`{"id":%s12345678901234567890123,%[1]s"n":%[1]s[1.10,%[1]s{}],%[1]s"s":%[1]s"%s"}%s`,
			gap, scraps.Draw(t, "s"), end)
		value = rapid.SampledFrom([]string{value, value, value[1:], "\xff" + value}).Draw(t, "value")
		r := record.Record{Key: []byte(scraps.Draw(t, "key")), Value: []byte(value),
			Headers: []record.Header{{Key: "{seq}", Value: []byte(scraps.Draw(t, "header"))}}}
		d := DraftOf(t.Context(), new(serde.Decoder), "t", 0, &r)
		if isOneLine := len(gap) < 2 && gap != "\n" && value[0] == '{'; isOneLine && !strings.HasPrefix(d.Text[Value], "{\n  ") {
			t.Fatalf("%q is not indented", d.Text[Value])
		}
		message, err := d.Message("t")
		stored, _ := message.Draft()
		for _, d := range []Draft{d, stored} {
			got := recordOf(t, d, NewDraw(1))
			if err != nil || !bytes.Equal(got.Value, r.Value) || !bytes.Equal(got.Key, r.Key) ||
				!reflect.DeepEqual(got.Headers, r.Headers) {
				t.Fatalf("%q went out as %q, %q, %q, %v", r.Value, got.Key, got.Value, got.Headers, err)
			}
		}
	})
}

func TestALayoutPassesOverPlaceholdersAndOtherText(t *testing.T) {
	shown, layout := Arrange(`{"n":{seq},"s":{pick:"a, b"|null}}`)
	if shown != "{\n  \"n\": {seq},\n  \"s\": {pick:\"a, b\"|null}\n}" || layout != Compact {
		t.Errorf("got %q in the layout %q", shown, layout)
	}
	for _, text := range []string{"two words", `{"a": 1,}`, "1 "} {
		if got := Compact.Apply(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAFileIsTheValueAndAnExportTheWholeRecord(t *testing.T) {
	const export = `{"topic":"t","partition":4,"offset":9,"timestamp":1,"key":"other","value":"{seq}","headers":[]}` + "\n"
	load := func(content string) (Draft, error) {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return typedDraft("k", "", "").WithFile(t.Context(), new(serde.Decoder), "t", path)
	}
	for _, content := range []string{"", "{\"a\":\"{uuid}\"}\n", "\ufeff{\r\n}\r\n", "\xff\xfe\x00", `{"key":"a","value":"b"}`} {
		d, err := load(content)
		if r := recordOf(t, d, NewDraw(1)); err != nil || string(r.Value) != content || r.Value == nil || string(r.Key) != "k" {
			t.Errorf("%q went out as %q, %v", content, r.Value, err)
		}
	}
	d, err := load(export)
	if r := recordOf(t, d, NewDraw(1)); err != nil || string(r.Key) != "other" || string(r.Value) != "{seq}" || *r.Partition != 4 {
		t.Errorf("the export went out as %+v, %v", r, err)
	}
	if _, err := load(export + export); err == nil || !strings.Contains(err.Error(), "--input jsonl") {
		t.Errorf("two records gave %v", err)
	}
}

func TestTheHistoryHasOnlyTypedRecordsAndIsBounded(t *testing.T) {
	t.Setenv(userstate.HistoryVariable, "")
	folder := userstate.Folder(t.TempDir())
	history := NewTyped(folder, userstate.Cluster{Name: "localhost:9092", ID: "prod"})
	copied := DraftOf(t.Context(), new(serde.Decoder), "t", 0, &record.Record{Value: []byte("secret")})
	copied.SetText(Value, "secret, edited")
	for _, d := range []Draft{typedDraft("a", "1", "h=1"), typedDraft("b", "", ""), copied, typedDraft("a", "1", "h=1"),
		typedDraft("", strings.Repeat("x", MaxTypedSize+1), ""), typedDraft("b", "", "")} {
		if err := history.Add("t", d, time.Now()); err != nil {
			t.Fatal(err)
		}
	}
	entries, err := history.Of("t")
	elsewhere, _ := NewTyped(folder, userstate.Cluster{Name: "localhost:9092", ID: "test"}).Of("t")
	clone, _ := NewTyped(folder, userstate.Cluster{Name: "localhost:9093", ID: "prod"}).Of("t")
	otherTopic, _ := history.Of("u")
	if err != nil || len(entries) != 2 || *entries[0].Key != "a" || len(elsewhere)+len(clone)+len(otherTopic) > 0 {
		t.Errorf("got %+v, %v, and elsewhere %v and %v", entries, err, elsewhere, otherTopic)
	}

	many := []TypedEntry{{Message: Message{Topic: "rare"}}}
	for range 2 * maxTypedForTopic {
		many = append(many, TypedEntry{Message: Message{Topic: "busy", Value: new("x")}})
	}
	if kept := withinLimits(many); len(kept) != maxTypedForTopic+1 || kept[0].Topic != "rare" {
		t.Errorf("%d entries are kept", len(kept))
	}
	*many[len(many)-2].Value = strings.Repeat("x", maxTypedBytes)
	if kept := withinLimits(many); len(kept) != 1 {
		t.Errorf("%d entries are kept beyond the size", len(kept))
	}
}

func TestAHistoryOfVersion1KeepsOpening(t *testing.T) {
	t.Setenv(userstate.HistoryVariable, "")
	entries, err := NewTyped("testdata/state-v1", userstate.Cluster{Name: "prod"}).Of("orders")
	if err != nil || len(entries) != 1 {
		t.Fatalf("got %v, %v", entries, err)
	}
	d, err := entries[0].Draft()
	r := recordOf(t, d, NewDraw(5))
	if err != nil || string(r.Key) != "\x00\x00\x00\x05" || string(r.Value) != `{"n":5}` || *r.Partition != 2 || len(r.Headers) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}
