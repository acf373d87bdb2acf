package serde

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kwhere/internal/serde/registry"
	"kwhere/kafka/record"
)

const (
	priceAvro = `{"type":"record","name":"shop.Price","fields":[
		{"name":"price","type":["null",{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}]}]}`
	customerProto = `syntax = "proto3"; package shop;
		import "google/type/date.proto"; import "confluent/meta.proto";
		message Customer { string name = 1 [(confluent.field_meta).doc = "x"]; google.type.Date born = 2; }`
	orderProto = `syntax = "proto3"; package shop;
		import "google/protobuf/timestamp.proto"; import "shop/customer.proto";
		message First {
			repeated TagsEntry tags = 1;
			message TagsEntry { option map_entry = true; string key = 1; string value = 2; }
			map<string, uint64> counts = 2;
			message Inner { repeated sint64 n = 1; }
			repeated Misnamed others = 3;
			message Misnamed { option map_entry = true; string key = 1; int32 value = 2; }
		}
		message Order {
			oneof ref { int64 order_id = 1; string code = 5; }
			google.protobuf.Timestamp at = 2;
			Customer customer = 3;
			int32 count = 4;
		}`
	orderBytes = "\x08\x81\x80\x80\x80\x80\x80\x80\x10\x12\x02\x08\x01\x1a\x04\x0a\x02Al"
	orderJSON  = `{"order_id":9007199254740993,"at":"1970-01-01T00:00:01Z","customer":{"name":"Al"},"count":0}`
)

func newRegistry(t *testing.T, options ...srfake.Option) (fake *srfake.Registry, requests *atomic.Int32) {
	fake, requests = srfake.New(options...), new(atomic.Int32)
	t.Cleanup(fake.Close)
	refer := func(name, subject string) []sr.SchemaReference {
		return []sr.SchemaReference{{Name: name, Subject: subject, Version: 1}}
	}
	fake.SeedSchema("price", 1, 1, sr.Schema{Schema: priceAvro})
	fake.SeedSchema("t-value", 1, 2, sr.Schema{Schema: `{"type":"array","items":"shop.Price"}`, References: refer("shop.Price", "price")})
	fake.SeedSchema("t-value", 2, 3, sr.Schema{Schema: `"string"`})
	fake.SeedSchema("shop/customer.proto", 1, 4, sr.Schema{Type: sr.TypeProtobuf, Schema: customerProto})
	fake.SeedSchema("order", 1, 5,
		sr.Schema{Type: sr.TypeProtobuf, Schema: orderProto, References: refer("shop/customer.proto", "shop/customer.proto")})
	fake.SeedSchema("id", 1, 6, sr.Schema{Type: sr.TypeJSON, Schema: `{"type":"integer","maximum":9007199254740993}`})
	fake.SeedSchema("doc", 1, 7, sr.Schema{
		Type: sr.TypeJSON, Schema: `{"required":["id"],"properties":{"id":{"$ref":"id.json"}}}`, References: refer("id.json", "id"),
	})
	fake.SeedSchema("remote", 1, 8, sr.Schema{Type: sr.TypeJSON, Schema: `{"$ref":"` + fake.URL() + `/elsewhere"}`})
	fake.SeedSchema("blob", 1, 9, sr.Schema{Schema: `"bytes"`})
	fake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		requests.Add(1)
		if r.Method != http.MethodGet || r.URL.Path == "/elsewhere" {
			t.Errorf("unwanted request: %s %s", r.Method, r.URL)
		}
		return false
	})
	return fake, requests
}

func connect(t *testing.T, cfg registry.Config) *registry.Client {
	t.Helper()
	cfg.Timeout = time.Minute
	client, err := registry.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func framed(id uint32, payload string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, id), payload...)
}

func TestRegistryBothWays(t *testing.T) {
	fake, _ := newRegistry(t)
	client := connect(t, registry.Config{URL: fake.URL()})
	d := valueDecoder(t, "auto", client)
	for _, c := range []struct {
		format      string
		data        []byte
		label, text string
	}{
		{"id:1", framed(1, "\x02\x04\x0f\xda"), "avro, schema 1, price", `{"price":40.58}`},
		{"subject:t-value@1", framed(2, "\x02\x00\x00"), "avro, schema 2, t-value", `[{"price":null}]`},
		{"subject:t-value", framed(3, "\x04hi"), "avro, schema 3, t-value", `"hi"`},
		{"subject:blob", framed(9, "hi"), "avro, schema 9, blob", `"hi"`},
		{"subject:order#Order", framed(5, "\x02\x02"+orderBytes), "protobuf shop.Order, schema 5, order", orderJSON},
		{"subject:order#First", framed(5, "\x00\x0a\x06\x0a\x01k\x12\x01v\x12\x05\x0a\x01a\x10\x07\x1a\x03\x0a\x01o"),
			"protobuf shop.First, schema 5, order", `{"tags":{"k":"v"},"counts":{"a":7},"others":[{"key":"o","value":0}]}`},
		{"id:5#Inner", framed(5, "\x04\x00\x02\x0a\x01\x01"), "protobuf shop.First.Inner, schema 5, order", `{"n":[-1]}`},
		{"subject:doc", framed(7, `{"id": 9007199254740993}`), "jsonschema, schema 7, doc", `{"id": 9007199254740993}`},
	} {
		wantDecoded(t, d.Value(t.Context(), "t", withValue(c.data)), c.label, c.text)
		if got, err := encoder(t, c.format, client).Encode([]byte(c.text)); string(got) != string(c.data) {
			t.Errorf("%s: %x, %v; want %x", c.format, got, err, c.data)
		}
	}
}

func TestRegistryNamesWhatDoesNotFit(t *testing.T) {
	fake, _ := newRegistry(t)
	client := connect(t, registry.Config{URL: fake.URL()})
	for _, c := range [][3]string{
		{"subject:price", `{"price":"x"}`, "field price"},
		{"subject:order#Order", `{"count":"x"}`, "count"},
		{"subject:order#Order", `{"cuont":1}`, `unknown field "cuont"`},
		{"subject:doc", `{"id":9007199254740994}`, "field id: maximum"},
		{"subject:doc", `{}`, "missing property 'id'"},
		{"subject:remote", `{}`, "never fetched"},
	} {
		_, err := encoder(t, c[0], client).Encode([]byte(c[1]))
		wantError(t, err, c[2])
	}
	_, err := NewEncoder(t.Context(), format(t, "subject:price@9"), client)
	wantError(t, err, `version 9 of subject "price" is not in the registry`)

	d := valueDecoder(t, "registry", client)
	for want, data := range map[string][]byte{
		"schema id 99 is not in the registry": framed(99, "x"),
		"does not fit avro schema id 1":       framed(1, "\x02"),
		"no message at index [7]":             framed(5, "\x02\x0e"),
		"none of its fields":                  framed(5, "\x02\x02\x78\x01"),
		"not Schema Registry data":            []byte("plain"),
	} {
		wantError(t, d.Value(t.Context(), "t", withValue(data)).Err, want)
	}
}

func TestFieldsOutsideTheSchemaAreSaidAndKept(t *testing.T) {
	fake, _ := newRegistry(t)
	data := framed(5, "\x02\x02"+orderBytes+"\x78\x01")
	got := valueDecoder(t, "auto", connect(t, registry.Config{URL: fake.URL()})).Value(t.Context(), "t", withValue(data))
	draft := got.Draft()
	again, err := draft.Encoder.Encode([]byte(draft.Text))
	if !strings.HasSuffix(got.String(), `,"15":1}`) || draft.Text != orderJSON || got.Warning == "" || draft.Warning == "" ||
		err != nil || string(again) != string(data) {
		t.Errorf("%s, warning %q, sent as %x, %v", got, draft.Warning, again, err)
	}
}

func TestSchemasAreFetchedOnce(t *testing.T) {
	fake, requests := newRegistry(t)
	d := valueDecoder(t, "auto", connect(t, registry.Config{URL: fake.URL()}))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := d.Value(cancelled, "t", withValue(framed(3, "\x00"))).Err; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if got := d.Value(t.Context(), "t", withValue(framed(5, "\x02\x02"+orderBytes))); got.String() != orderJSON {
				t.Errorf("got %s, %v", got, got.Err)
			}
		})
	}
	wg.Wait()
	if requests.Load() != 4 { // the schema, its subjects, its reference and the contexts
		t.Errorf("%d requests", requests.Load())
	}
}

func TestLongKeysDoNotFloodTheRegistry(t *testing.T) {
	fake, requests := newRegistry(t)
	d := valueDecoder(t, "auto", connect(t, registry.Config{URL: fake.URL()}))
	for id := range uint32(1000) {
		got := d.Key(t.Context(), "t", &record.Record{Key: framed(1000+id, "abc")})
		if got.Err != nil || !strings.Contains(got.Note, "long") {
			t.Fatalf("note %q, %v", got.Note, got.Err)
		}
	}
	if requests.Load() != 2*maxFailures { // with the subject, and without
		t.Errorf("%d requests", requests.Load())
	}
	wantDecoded(t, d.Value(t.Context(), "t", withValue(framed(3, "\x00"))), "avro, schema 3, t-value", `""`)
}

func TestASilentRegistryStallsOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int32
		d := valueDecoder(t, "auto", connect(t, registry.Config{
			URL: "http://alice:s3cret@127.0.0.1:0",
			Dial: func(context.Context, string, string) (net.Conn, error) {
				dials.Add(1)
				conn, _ := net.Pipe()
				return conn, nil
			},
		}))
		for id := range uint32(50) {
			err := d.Value(t.Context(), "t", withValue(framed(1+id, "x"))).Err
			wantError(t, err, "cannot use the registry at http://127.0.0.1:0")
			wantNoCredentials(t, err)
		}
		before := dials.Load()
		<-time.After(retryAfter + time.Second)
		d.Value(t.Context(), "t", withValue(framed(1, "x")))
		if before != 1 || dials.Load() != 2 {
			t.Errorf("%d dials, then %d", before, dials.Load())
		}
	})
}

func wantNoCredentials(t *testing.T, err error) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), "alice") || strings.Contains(err.Error(), "s3c") {
		t.Errorf("got %v", err)
	}
}

func TestRegistryWithTLSAndAPassword(t *testing.T) {
	fake, _ := newRegistry(t, srfake.WithAuth("Basic "+base64.StdEncoding.EncodeToString([]byte("alice:s3c,/ret"))))
	server := httptest.NewTLSServer(fake.Handler())
	defer server.Close()
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(server.Certificate())
	as := func(user string) string { return strings.Replace(server.URL, "//", "//"+user+"@", 1) }

	for _, cfg := range []registry.Config{
		{URL: as("alice:s3c,%2Fret"), TLS: trust}, {URL: server.URL, Username: "alice", Password: "s3c,/ret", TLS: trust},
	} {
		if _, err := connect(t, cfg).ByID(t.Context(), 2); err != nil {
			t.Error(err)
		}
	}
	for want, cfg := range map[string]registry.Config{
		"HTTP 403":    {URL: as("alice:s3cwrong"), TLS: trust},
		"certificate": {URL: as("alice:s3cret"), TLS: &tls.Config{RootCAs: x509.NewCertPool()}},
	} {
		_, err := connect(t, cfg).ByID(t.Context(), 2)
		wantError(t, err, want)
		wantNoCredentials(t, err)
	}
	for _, url := range []string{as("alice:s3c/ret"), as("alice:123/s3c"), "alice:s3cret@host", ""} {
		_, err := registry.New(registry.Config{URL: url})
		wantNoCredentials(t, err)
	}
}

func TestSomethingElseAtTheURL(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 404":                http.NotFound,
		"user and password":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"not a Schema Registry's": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
		"redirects to https": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://"+r.Host, http.StatusFound)
		},
	} {
		server := httptest.NewServer(handler)
		_, err := connect(t, registry.Config{URL: server.URL}).ByID(t.Context(), 1)
		wantError(t, err, "cannot use the registry", want)
		server.Close()
	}
}
