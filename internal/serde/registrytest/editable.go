package registrytest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Editable is a stand-in that also lists, checks and registers schemas. It knows no rule of compatibility: Judge decides.
type Editable struct {
	URL string
	// Level is the global compatibility level. No subject has one of its own.
	Level string
	// Judge returns the objections to a schema after another.
	Judge func(old, next string) []string

	mu      sync.Mutex
	schemas registry
}

// Start serves the schemas, whose versions must be in order, until the test ends.
func (e *Editable) Start(t testing.TB, schemas ...Schema) *Editable {
	e.schemas = slices.Clone(schemas)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		e.mu.Lock()
		defer e.mu.Unlock()
		mux := e.schemas.routes()
		for pattern, answer := range map[string]func(*http.Request) any{
			"GET /subjects": e.subjects, "GET /subjects/{subject}/versions": e.numbers,
			"GET /config":              func(*http.Request) any { return map[string]string{"compatibilityLevel": e.Level} },
			"GET /config/{subject}":    func(*http.Request) any { return nil },
			"POST /subjects/{subject}": e.find, "POST /subjects/{subject}/versions": e.register,
			"POST /compatibility/subjects/{subject}/versions/{version}": e.check,
		} {
			mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) { reply(w, req, answer(req)) })
		}
		mux.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL
	return e
}

// Schemas returns all that it holds.
func (e *Editable) Schemas() []Schema {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.schemas)
}

func (e *Editable) subjects(*http.Request) any {
	names := []string{}
	for _, s := range e.schemas {
		if !slices.Contains(names, s.Subject) {
			names = append(names, s.Subject)
		}
	}
	return names
}

func (e *Editable) ofSubject(req *http.Request) registry {
	return e.schemas.where(func(s Schema, _, _ string) bool { return s.Subject == req.PathValue("subject") })
}

func (e *Editable) numbers(req *http.Request) any {
	var numbers []int
	for _, s := range e.ofSubject(req) {
		numbers = append(numbers, s.Version)
	}
	if numbers == nil {
		return nil
	}
	return numbers
}

func posted(req *http.Request) (s Schema) {
	_ = json.NewDecoder(req.Body).Decode(&s) // an empty schema matches nothing
	// A registry stores and compares its own form of a schema.
	s.Text = strings.NewReplacer(`{"type":"long"}`, `"long"`).Replace(s.Text)
	return s
}

// find goes on to the subject's namesakes in other contexts, as Confluent's server does.
func (e *Editable) find(req *http.Request) any {
	text := posted(req).Text
	own := e.ofSubject(req).where(func(s Schema, _, _ string) bool { return s.Text == text })
	namesakes := e.schemas.where(func(s Schema, _, name string) bool { return s.Text == text && name == req.PathValue("subject") })
	return append(own, namesakes...).first()
}

func (e *Editable) register(req *http.Request) any {
	s := posted(req)
	s.Subject, s.ID, s.Version = req.PathValue("subject"), 1000+len(e.schemas), 1
	if older := e.ofSubject(req); older != nil {
		s.Version = older[len(older)-1].Version + 1
	}
	e.schemas = append(e.schemas, s)
	return map[string]int{"id": s.ID}
}

func (e *Editable) check(req *http.Request) any {
	for _, old := range e.ofSubject(req) {
		if strconv.Itoa(old.Version) == req.PathValue("version") {
			var objections []string
			if next := posted(req); next.group() == old.group() {
				objections = e.Judge(old.Text, next.Text)
			}
			if len(objections) > 0 {
				objections = append(objections, "{oldSchemaVersion: "+req.PathValue("version")+"}", "{oldSchema: '"+old.Text+"'}",
					"{validateFields: 'false', compatibility: '"+e.Level+"'}")
			}
			return map[string]any{"is_compatible": len(objections) == 0, "messages": objections}
		}
	}
	return nil
}

// Orders has three versions of orders-value, under BACKWARD_TRANSITIVE. The first objects to a field named legacy.
func Orders(t testing.TB) *Editable {
	const start = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},`
	first := start + `{"name":"zip","type":"int"}]}`
	e := &Editable{Level: "BACKWARD_TRANSITIVE", Judge: func(old, next string) []string {
		if old == first && strings.Contains(next, "legacy") {
			return []string{"the field legacy has no default"}
		}
		return nil
	}}
	return e.Start(t,
		Schema{ID: 11, Subject: "orders-value", Version: 1, Text: first},
		Schema{ID: 12, Subject: "orders-value", Version: 2, Text: start + `{"name":"zip","type":"long"}]}`},
		Schema{ID: 14, Subject: "orders-value", Version: 4,
			Text: start + `{"name":"zip","type":"long"},{"name":"note","type":"string","default":""}]}`},
		Schema{ID: 20, Subject: "orders-archive-value", Version: 1, Type: "PROTOBUF", Text: "syntax = \"proto3\";\nmessage A {}\n"})
}
