package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// A Version is one version of a subject, as the registry stores it. One that is not registered has the number 0.
type Version struct {
	Subject    string
	Number, ID int
	Language   Language
	Text       string
	Imports    []Import

	metadata *sr.SchemaMetadata
}

// An Import names the version of another subject that a schema refers to.
type Import struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

func versionOf(found sr.SubjectSchema) Version {
	v := Version{Subject: found.Subject, Number: found.Version, ID: found.ID, Language: languages[found.Type], Text: found.Schema.Schema}
	v.metadata = found.SchemaMetadata
	for _, ref := range found.References {
		v.Imports = append(v.Imports, Import(ref))
	}
	return v
}

func (v Version) request() sr.Schema {
	s := sr.Schema{Schema: v.Text}
	for kind, language := range languages {
		if language == v.Language {
			s.Type = kind
		}
	}
	for _, i := range v.Imports {
		s.References = append(s.References, sr.SchemaReference(i))
	}
	return s
}

// String is the registry's URL without its login.
func (c *Client) String() string { return c.name }

// Subjects returns the subjects' names in order, without deleted ones.
func (c *Client) Subjects(ctx context.Context) ([]string, error) {
	names, err := c.api.Subjects(ctx)
	if err != nil {
		return nil, c.explain("the list of subjects", err)
	}
	slices.Sort(names)
	return names, nil
}

// Numbers returns the numbers of a subject's versions, in order.
func (c *Client) Numbers(ctx context.Context, subject string) ([]int, error) {
	numbers, err := c.api.SubjectVersions(ctx, subject)
	if err != nil {
		return nil, c.explain(fmt.Sprintf("subject %q", subject), err)
	}
	slices.Sort(numbers)
	return numbers, nil
}

// Version returns a version of a subject, or the Latest. For one that the subject lacks, a registry may answer from another context.
func (c *Client) Version(ctx context.Context, subject string, number int) (Version, error) {
	found, err := c.version(ctx, subject, number)
	return versionOf(found), err
}

// Level returns the compatibility level that holds for a subject, such as BACKWARD.
func (c *Client) Level(ctx context.Context, subject string) (string, error) {
	result := c.api.Compatibility(sr.WithParams(ctx, sr.DefaultToGlobal), subject)[0]
	// Older registries do not fall back themselves, and give no level for a subject that has only other settings.
	if hasStatus(result.Err, http.StatusNotFound) || result.Err == nil && result.Level == 0 {
		result = c.api.Compatibility(ctx)[0]
	}
	if result.Err != nil {
		return "", c.explain("the compatibility level", result.Err)
	}
	return result.Level.String(), nil
}

func hasStatus(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*sr.ResponseError](err)
	return ok && slices.Contains(statuses, answer.StatusCode)
}

// explainDraft passes on why a schema was refused.
func (c *Client) explainDraft(draft Version, err error) error {
	answer, _ := errors.AsType[*sr.ResponseError](err)
	if hasStatus(err, http.StatusConflict, http.StatusUnprocessableEntity, http.StatusBadRequest) && answer.Message != "" {
		return fmt.Errorf("the registry at %s refuses the schema: %s", c.name, answer.Message)
	}
	return c.explain(fmt.Sprintf("subject %q", draft.Subject), err)
}

// Find returns the version of the draft's subject that is the same schema. Without one, the error is [ErrNotFound].
func (c *Client) Find(ctx context.Context, draft Version) (Version, error) {
	found, err := c.api.LookupSchema(ctx, draft.Subject, draft.request())
	if err != nil {
		return Version{}, c.explainDraft(draft, err)
	}
	if contextOf(found.Subject) != contextOf(draft.Subject) {
		err = c.checkSameSubject(ctx, draft.Subject, found.Subject)
	}
	return versionOf(found), err
}

// checkSameSubject tells an alias, or a context in the URL, from a namesake: a lookup that fails goes on in all other contexts.
func (c *Client) checkSameSubject(ctx context.Context, asked, answered string) error {
	numbers, err := c.Numbers(ctx, asked)
	var own Version
	if len(numbers) > 0 {
		own, err = c.Version(ctx, asked, numbers[0])
	}
	if err == nil && own.Subject != answered {
		return fmt.Errorf("the schema is %w under %s, only under %s", ErrNotFound, asked, answered)
	}
	return err
}

// Objections returns why the registry would refuse a draft as its subject's next version, or nothing.
// numbers are the subject's versions.
func (c *Client) Objections(ctx context.Context, draft, latest Version, level string, numbers []int) (objections []string, err error) {
	// A registration inherits the metadata, and a check does not. It holds the reserved fields and the compatibility group.
	request := draft.request()
	request.SchemaMetadata = latest.metadata
	if len(numbers) > 0 && !strings.HasSuffix(level, "_TRANSITIVE") {
		numbers = numbers[len(numbers)-1:]
	}
	// One request for each version works with every registry, and tells which version objects.
	for _, number := range numbers {
		result, err := c.api.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), draft.Subject, number, request)
		switch {
		case err != nil:
			return nil, c.explainDraft(draft, err)
		case result.Is:
			continue
		}
		for _, message := range result.Messages {
			// Those only repeat the old schema, its number and the settings.
			if !strings.HasPrefix(message, "{oldSchema") && !strings.HasPrefix(message, "{validateFields:") {
				objections = append(objections, fmt.Sprintf("version %d: %s", number, message))
			}
		}
		if len(objections) == 0 {
			objections = []string{fmt.Sprintf("version %d: the registry gives no reason", number)}
		}
	}
	return objections, nil
}

// Register adds a draft to its subject. It is the only call that writes, and belongs in a plan, which knows of read-only mode.
func (c *Client) Register(ctx context.Context, draft Version) error {
	const anyID, nextVersion = -1, -1
	_, err := c.api.RegisterSchema(ctx, draft.Subject, draft.request(), anyID, nextVersion)
	if _, answered := errors.AsType[*sr.ResponseError](err); err != nil && (!answered || hasStatus(err, 500, 502, 503, 504)) {
		return fmt.Errorf("%w; the schema may or may not have been registered", c.explainDraft(draft, err))
	} else if err != nil {
		return c.explainDraft(draft, err)
	}
	return nil
}
