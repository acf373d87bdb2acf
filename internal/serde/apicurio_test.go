//go:build apicurio

package serde

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

// TestARealApicurio registers schemas, so KWHERE_TEST_APICURIO must be the URL of a throw-away server.
func TestARealApicurio(t *testing.T) {
	server := os.Getenv("KWHERE_TEST_APICURIO")
	if server == "" {
		t.Fatal("KWHERE_TEST_APICURIO names no server")
	}
	type ids struct{ GlobalID, ContentID uint64 }
	prefix := rand.Text()
	// register takes, for each reference, its name and its artifact.
	register := func(artifact, typ, text string, references ...string) (got ids) {
		refs := []map[string]string{}
		for i := 0; i < len(references); i += 2 {
			refs = append(refs, map[string]string{"name": references[i], "artifactId": prefix + references[i+1], "version": "1"})
		}
		body, _ := json.Marshal(map[string]any{"content": text, "references": refs})
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
			server+"/apis/registry/v2/groups/default/artifacts", strings.NewReader(string(body)))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = http.Header{
			"Content-Type":          {"application/create.extended+json"},
			"X-Registry-Artifactid": {prefix + artifact}, "X-Registry-Artifacttype": {typ},
		}
		answer, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		body, _ = io.ReadAll(answer.Body)
		if json.Unmarshal(body, &got) != nil || got.GlobalID == 0 {
			t.Fatalf("%s: %.500s", answer.Status, body)
		}
		return got
	}
	register("in", "AVRO", avroRecord("In", "n", "int"))
	register("again", "AVRO", avroRecord("In", "n", "int")) // the same text: from here on, the two kinds of id differ
	out := register("-value", "AVRO", avroRecord("Out", "in", "In"), "In", "in")
	events := register("events", "PROTOBUF", eventsPB)
	doc := register("doc", "JSON", `{"type":"object","required":["id"]}`)

	d := decoderAt(t, "auto", server+"/apis/ccompat/v6")
	for _, c := range []struct {
		value  string
		header []string
		want   string
	}{
		{string(framed(uint32(out.ContentID), "\x0e")), nil, `{"in":{"n":7}}`},
		{"\x00" + long(out.GlobalID) + "\x0e", nil, `{"in":{"n":7}}`},
		{"\x0e", []string{"apicurio.value.globalId", long(out.GlobalID)}, `{"in":{"n":7}}`},
		{"\x0e", []string{"apicurio.value.contentId", long(out.ContentID)}, `{"in":{"n":7}}`},
		{string(framed(uint32(events.ContentID), "\x02\x02\x08\x07")), nil, `{"amount":7}`},
		{"\x00" + long(events.GlobalID) + "\x06\x0a\x04Paid\x08\x07", nil, `{"amount":7}`},
		{`{"id":7}`, []string{"apicurio.value.globalId", long(doc.GlobalID)}, `{"id":7}`},
	} {
		got := d.Value(t.Context(), prefix, withHeaders(c.value, c.header...))
		if got.String() != c.want || got.Err != nil || got.Warning != "" {
			t.Errorf("%q %q: %s, %v, %q", c.value, c.header, got, got.Err, got.Warning)
		}
	}
	got, err := encoder(t, "subject:"+prefix+"-value", d.Registry()).Encode([]byte(`{"in":{"n":7}}`))
	if string(got) != string(framed(uint32(out.ContentID), "\x0e")) {
		t.Errorf("encoded as %x, %v", got, err)
	}
	const absent = 1_000_000
	for _, value := range []string{string(framed(absent, "\x0e")), "\x00" + long(absent) + "\x0e"} {
		wantError(t, d.Value(t.Context(), prefix, withHeaders(value)).Err, fmt.Sprintf("schema id %d is not in the registry", absent))
	}
}
