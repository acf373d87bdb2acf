// Package registrytest is a stand-in for a Schema Registry, on loopback. It looks ids, GUIDs and subjects up
// across contexts by the rules of Confluent's server, and also answers for Apicurio's own ids.
package registrytest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Schema is one version of a subject.
type Schema struct {
	ID         int         `json:"id"`      // for Apicurio, the content id
	Subject    string      `json:"subject"` // ":.context:name" outside the default context
	Version    int         `json:"version"` // 0 stands for 1
	GUID       string      `json:"guid,omitempty"`
	Type       string      `json:"schemaType,omitempty"` // PROTOBUF, JSON, or empty for Avro
	Text       string      `json:"schema"`
	References []Reference `json:"references,omitempty"`
	Metadata   *Metadata   `json:"metadata,omitempty"`
	GlobalID   int         `json:"-"` // Apicurio's
}

// Metadata goes with a version. Its property "group" stands for a subject's compatibility group.
type Metadata struct {
	Properties map[string]string `json:"properties"`
}

func (s Schema) group() string {
	if s.Metadata == nil {
		return ""
	}
	return s.Metadata.Properties["group"]
}

// A Reference names a version of another subject.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// Apicurio is the path under which the stand-in also serves Confluent's API.
const Apicurio = "/apis/ccompat/v7"

type registry []Schema

// Start serves the schemas until the test ends, and returns the URL.
func Start(t testing.TB, schemas ...Schema) string {
	r := registry(slices.Clone(schemas))
	for i := range r {
		r[i].Version = max(r[i].Version, 1)
	}
	server := httptest.NewServer(r.routes())
	t.Cleanup(server.Close)
	return server.URL
}

func (r registry) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) any{
		"/contexts":                              r.contexts,
		"/schemas/ids/{id}":                      r.schemaByID,
		"/schemas/ids/{id}/subjects":             r.subjectsByID,
		"/schemas/guids/{guid}":                  r.schemaByGUID,
		"/schemas/guids/{guid}/ids":              r.idsByGUID,
		"/subjects/{subject}/versions/{version}": r.schemaByVersion,

		"/apis/registry/v2/ids/{space}/{id}":                                                 r.content,
		"/apis/registry/v2/ids/{space}/{id}/references":                                      r.references,
		"/apis/registry/v2/groups/default/artifacts/{subject}/versions/{version}":            r.content,
		"/apis/registry/v2/groups/default/artifacts/{subject}/versions/{version}/references": r.references,
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, req *http.Request) { reply(w, req, answer(req)) })
	}
	mux.Handle(Apicurio+"/", http.StripPrefix(Apicurio, mux))
	return mux
}

func reply(w http.ResponseWriter, req *http.Request, answer any) {
	if strings.HasSuffix(req.URL.Path, "/references") && strings.Contains(req.Header.Get("Accept"), "schemaregistry") {
		w.WriteHeader(http.StatusNotAcceptable)
		return
	}
	if answer == nil {
		code := 40403
		if strings.HasPrefix(req.URL.Path, "/apis/") {
			code = http.StatusNotFound
		}
		w.WriteHeader(http.StatusNotFound)
		answer = map[string]any{"error_code": code, "message": "not found"}
	}
	body, isRaw := answer.([]byte)
	if !isRaw {
		body, _ = json.Marshal(answer) // strings and numbers cannot fail
	}
	_, _ = w.Write(body) // the client may have left
}

// split returns a subject's context, "." by default, and its name.
func split(subject string) (context, name string) {
	if !strings.HasPrefix(subject, ":.") {
		return ".", subject
	}
	context, name, _ = strings.Cut(subject[1:], ":")
	return context, name
}

func (r registry) where(wanted func(s Schema, context, name string) bool) (found registry) {
	for _, s := range r {
		if context, name := split(s.Subject); wanted(s, context, name) {
			found = append(found, s)
		}
	}
	return found
}

func (r registry) first() any {
	if len(r) == 0 {
		return nil
	}
	return r[0]
}

func (r registry) contexts(*http.Request) any {
	contexts := []string{"."}
	for _, s := range r {
		if context, _ := split(s.Subject); !slices.Contains(contexts, context) {
			contexts = append(contexts, context)
		}
	}
	return contexts
}

// withID looks under the subject. If that names no context, it goes on to the same name
// in the other contexts, and then to any subject of the default one.
func (r registry) withID(req *http.Request) registry {
	context, name := split(req.URL.Query().Get("subject"))
	r = r.where(func(s Schema, _, _ string) bool { return strconv.Itoa(s.ID) == req.PathValue("id") })
	exact := r.where(func(_ Schema, c, n string) bool { return c == context && n == cmp.Or(name, n) })
	if exact != nil || name == "" || context != "." {
		return exact
	}
	if elsewhere := r.where(func(_ Schema, _, n string) bool { return n == name }); elsewhere != nil {
		return elsewhere
	}
	return r.where(func(_ Schema, c, _ string) bool { return c == "." })
}

func (r registry) schemaByID(req *http.Request) any { return r.withID(req).first() }

func (r registry) subjectsByID(req *http.Request) any {
	found := r.withID(req)
	if found == nil {
		return nil
	}
	context, _ := split(found[0].Subject)
	var subjects []string
	for _, s := range r.where(func(s Schema, c, _ string) bool { return s.ID == found[0].ID && c == context }) {
		subjects = append(subjects, s.Subject)
	}
	return subjects
}

func (r registry) withGUID(req *http.Request) registry {
	return r.where(func(s Schema, _, _ string) bool { return s.GUID == req.PathValue("guid") })
}

func (r registry) schemaByGUID(req *http.Request) any {
	found := r.withGUID(req)
	if found != nil {
		found[0].ID, found[0].Subject, found[0].Version = 0, "", 0
	}
	return found.first()
}

func (r registry) idsByGUID(req *http.Request) any {
	var ids []map[string]any
	for _, s := range r.withGUID(req) {
		context, _ := split(s.Subject)
		ids = append(ids, map[string]any{"context": context, "id": s.ID})
	}
	return ids
}

// withVersion puts the newest first, and the subject's own context before any other.
func (r registry) withVersion(req *http.Request) registry {
	context, name := split(req.PathValue("subject"))
	version := req.PathValue("version")
	r = r.where(func(s Schema, _, n string) bool {
		return n == name && (version == "latest" || version == "-1" || version == strconv.Itoa(s.Version))
	})
	slices.SortStableFunc(r, func(a, b Schema) int { return b.Version - a.Version })
	if own := r.where(func(_ Schema, c, _ string) bool { return c == context }); own != nil || context != "." {
		return own
	}
	return r
}

func (r registry) schemaByVersion(req *http.Request) any { return r.withVersion(req).first() }

func (r registry) inApicurio(req *http.Request) registry {
	if req.PathValue("space") == "" {
		return r.withVersion(req)
	}
	return r.where(func(s Schema, _, _ string) bool {
		return strconv.Itoa(map[string]int{"globalIds": s.GlobalID, "contentIds": s.ID}[req.PathValue("space")]) == req.PathValue("id")
	})
}

func (r registry) content(req *http.Request) any {
	if found := r.inApicurio(req); found != nil {
		return []byte(found[0].Text)
	}
	return nil
}

func (r registry) references(req *http.Request) any {
	found := r.inApicurio(req)
	if found == nil {
		return nil
	}
	references := []map[string]string{}
	for _, ref := range found[0].References {
		references = append(references,
			map[string]string{"artifactId": ref.Subject, "version": strconv.Itoa(ref.Version), "name": ref.Name})
	}
	return references
}
