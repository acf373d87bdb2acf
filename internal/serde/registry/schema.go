package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// Language is what a schema is written in.
type Language string

// The languages.
const (
	Avro       Language = "avro"
	Protobuf   Language = "protobuf"
	JSONSchema Language = "jsonschema"
)

var languages = map[sr.SchemaType]Language{sr.TypeAvro: Avro, sr.TypeProtobuf: Protobuf, sr.TypeJSON: JSONSchema}

// Latest stands for a subject's newest version.
const Latest = -1

const maxReferences = 1000

// A Schema is a schema with all that it refers to.
type Schema struct {
	ID         int // 0 if it was asked for by GUID
	Language   Language
	Text       string
	Subject    string      // the requested one if it has the schema, else any; empty if unknown
	References []Reference // direct or not, each after those that it needs
	// Doubt, if not empty, says why this may not be the schema that was meant.
	Warning string
}

// A Reference is a schema under the name by which another imports it.
type Reference struct{ Name, Text string }

// A Ref is how a record names its schema: by GUID, or else by ID.
type Ref struct {
	GUID  string
	ID    int64
	Space Space
}

// A Space is a way to count ids. The zero Space is Confluent's.
type Space string

// Apicurio has two kinds of id: one for each version of each artifact, and one for each distinct text.
const (
	GlobalIDs  Space = "globalIds"
	ContentIDs Space = "contentIds"
)

func (r Ref) String() string {
	if r.GUID != "" {
		return "schema " + r.GUID
	}
	return fmt.Sprintf("schema id %d", r.ID)
}

// ByRef fetches the schema that a record names. Each context of a registry has its own ids, and the subject, which may be
// empty, selects one: the registry looks for the id under that subject in every context, and then in the default context.
func (c *Client) ByRef(ctx context.Context, ref Ref, subject string) (Schema, error) {
	switch {
	case ref.GUID != "":
		return c.byGUID(ctx, ref)
	case ref.Space != "" && c.IsApicurio():
		return c.fromApicurio(ctx, ref)
	}
	schema, err := c.byID(ctx, int(ref.ID), subject)
	if ref.Space == GlobalIDs {
		schema.Warning = fmt.Sprintf("Apicurio's global id %d was looked up as a Confluent id, which may name another schema: "+
			"give a registry URL with /apis/ccompat/ in it", ref.ID)
	}
	return schema, err
}

// ByID fetches a schema of the default context.
func (c *Client) ByID(ctx context.Context, id int) (Schema, error) { return c.byID(ctx, id, "") }

func (c *Client) byID(ctx context.Context, id int, subject string) (Schema, error) {
	asking := sr.WithParams(ctx, sr.Subject(subject))
	what := fmt.Sprintf("schema id %d", id)
	found, err := c.schemaByID(asking, id, what)
	if errors.Is(err, ErrNotFound) && subject != "" && contextOf(subject) == "" {
		// Some registries take the subject as a condition, and an id need not be in the topic's subject.
		asking = ctx
		found, err = c.schemaByID(asking, id, what)
	}
	if err != nil {
		return Schema{}, err
	}
	subjects, _ := c.api.SubjectsByID(asking, id) // only a label, and not every registry has it
	if i := slices.IndexFunc(subjects, func(s string) bool { return s == subject || s == contextOf(s)+subject }); i >= 0 {
		subjects = subjects[i:]
	}
	if len(subjects) > 0 {
		found.Subject = subjects[0]
	}
	found.ID = id
	schema, err := c.withReferences(ctx, what, found)
	if err == nil && subject != "" && contextOf(subject) == "" && found.Subject == withoutContext(found.Subject) &&
		found.Subject != subject {
		schema.Warning = c.contextWarning(ctx, id, subject)
	}
	return schema, err
}

// schemaByID keeps the subject in the answer, which the library's own call drops.
func (c *Client) schemaByID(ctx context.Context, id int, what string) (found sr.SubjectSchema, err error) {
	if err := c.api.Do(ctx, http.MethodGet, fmt.Sprintf("/schemas/ids/%d", id), nil, &found); err != nil {
		return found, c.explain(what, err)
	}
	return found, nil
}

// contextWarning is for an id that is not under the topic's subject, as with a copied topic or subjects named after records.
func (c *Client) contextWarning(ctx context.Context, id int, subject string) string {
	var contexts []string
	if strings.Contains(c.name, "/contexts/") || c.api.Do(ctx, http.MethodGet, "/contexts", nil, &contexts) != nil || len(contexts) < 2 {
		return ""
	}
	return fmt.Sprintf("schema id %d is not in the subject %s, so it was taken from the default context; if another one is meant, "+
		"end the registry's URL with /contexts/.NAME", id, subject)
}

func (c *Client) byGUID(ctx context.Context, ref Ref) (Schema, error) {
	found, err := c.api.SchemaByGUID(ctx, ref.GUID)
	if err != nil {
		return Schema{}, c.explain(ref.String(), err)
	}
	if len(found.References) > 0 {
		// A GUID holds for the whole registry, but the subjects that it refers to lie in a context.
		ids, _ := c.api.SchemaIDsByGUID(ctx, ref.GUID) // without an answer, that is the default one
		if len(ids) > 0 && !slices.ContainsFunc(ids, func(id sr.ContextID) bool { return strings.Trim(id.Context, ":.") == "" }) {
			found.Subject = ":" + strings.Trim(ids[0].Context, ":") + ":"
		}
	}
	schema, err := c.withReferences(ctx, ref.String(), found)
	schema.Subject = ""
	return schema, err
}

// BySubject fetches a version of a subject, or the Latest.
func (c *Client) BySubject(ctx context.Context, subject string, version int) (Schema, error) {
	found, err := c.version(ctx, subject, version)
	if err != nil {
		return Schema{}, err
	}
	return c.withReferences(ctx, fmt.Sprintf("schema id %d", found.ID), found)
}

func (c *Client) version(ctx context.Context, subject string, version int) (sr.SubjectSchema, error) {
	found, err := c.api.SchemaByVersion(ctx, subject, version)
	switch {
	case err == nil:
		found.Subject = cmp.Or(found.Subject, subject)
		return found, nil
	case version == Latest:
		return found, c.explain(fmt.Sprintf("subject %q", subject), err)
	}
	return found, c.explain(fmt.Sprintf("version %d of subject %q", version, subject), err)
}

// contextOf returns the ":.context:" that starts a qualified subject, or "".
func contextOf(subject string) string {
	if !strings.HasPrefix(subject, ":.") {
		return ""
	}
	name, _, _ := strings.Cut(subject[1:], ":")
	return ":" + name + ":"
}

func withoutContext(subject string) string { return strings.TrimPrefix(subject, contextOf(subject)) }

// withReferences fetches what a schema refers to. A reference that names no context is in the context of the referring
// schema.
func (c *Client) withReferences(ctx context.Context, what string, found sr.SubjectSchema) (Schema, error) {
	schema := Schema{ID: found.ID, Language: languages[found.Type], Text: found.Schema.Schema, Subject: found.Subject}
	// Old records still need a reference that has been soft-deleted since.
	ctx = sr.WithParams(ctx, sr.ShowDeleted)
	seen := map[string]bool{}
	var follow func(parent sr.SubjectSchema) error
	follow = func(parent sr.SubjectSchema) error {
		for _, ref := range parent.References {
			if seen[ref.Name] {
				continue
			}
			seen[ref.Name] = true
			if len(seen) > maxReferences {
				return fmt.Errorf("more than %d references", maxReferences)
			}
			if contextOf(ref.Subject) == "" {
				ref.Subject = contextOf(parent.Subject) + ref.Subject
			}
			target, err := c.version(ctx, ref.Subject, ref.Version)
			if err == nil {
				err = follow(target)
			}
			if err != nil {
				return err
			}
			schema.References = append(schema.References, Reference{ref.Name, target.Schema.Schema})
		}
		return nil
	}
	if err := follow(found); err != nil {
		return Schema{}, fmt.Errorf("the references of %s: %w", what, err)
	}
	return schema, nil
}
