package registry

import (
	"context"
	"fmt"
	"slices"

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
	ID         int
	Language   Language
	Text       string
	Subjects   []string    // empty if the registry will not say
	References []Reference // direct or not, each after those that it needs
}

// A Reference is a schema under the name by which another imports it.
type Reference struct{ Name, Text string }

// ByID fetches the schema that a record names.
func (c *Client) ByID(ctx context.Context, id int) (Schema, error) {
	found, err := c.api.SchemaByID(ctx, id)
	if err != nil {
		return Schema{}, c.explain(fmt.Sprintf("schema id %d", id), err)
	}
	subjects, _ := c.api.SubjectsByID(ctx, id) // only a label, and not every registry has it
	return c.complete(ctx, id, subjects, found)
}

// BySubject fetches a version of a subject, or the Latest.
func (c *Client) BySubject(ctx context.Context, subject string, version int) (Schema, error) {
	found, err := c.version(ctx, subject, version)
	if err != nil {
		return Schema{}, err
	}
	return c.complete(ctx, found.ID, []string{subject}, found.Schema)
}

func (c *Client) version(ctx context.Context, subject string, version int) (sr.SubjectSchema, error) {
	found, err := c.api.SchemaByVersion(ctx, subject, version)
	switch {
	case err == nil:
		return found, nil
	case version == Latest:
		return found, c.explain(fmt.Sprintf("subject %q", subject), err)
	}
	return found, c.explain(fmt.Sprintf("version %d of subject %q", version, subject), err)
}

func (c *Client) complete(ctx context.Context, id int, subjects []string, found sr.Schema) (Schema, error) {
	schema := Schema{ID: id, Language: languages[found.Type], Text: found.Schema, Subjects: subjects}
	// Old records still need a reference that has been soft-deleted since.
	ctx = sr.WithParams(ctx, sr.ShowDeleted)
	var seen []sr.SchemaReference
	var follow func(refs []sr.SchemaReference) error
	follow = func(refs []sr.SchemaReference) error {
		for _, ref := range refs {
			if slices.ContainsFunc(seen, func(s sr.SchemaReference) bool { return s.Name == ref.Name }) {
				continue
			}
			if seen = append(seen, ref); len(seen) > maxReferences {
				return fmt.Errorf("more than %d references", maxReferences)
			}
			target, err := c.version(ctx, ref.Subject, ref.Version)
			if err == nil {
				err = follow(target.References)
			}
			if err != nil {
				return err
			}
			schema.References = append(schema.References, Reference{ref.Name, target.Schema.Schema})
		}
		return nil
	}
	if err := follow(found.References); err != nil {
		return Schema{}, fmt.Errorf("the references of schema id %d: %w", id, err)
	}
	return schema, nil
}
