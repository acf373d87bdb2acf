package schemas

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/serde/avroschema"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/textfile"
	"kwhere/kafka"
)

// File is a schema on disk that is meant for a subject.
type File struct {
	Subject, Path string
	// Type is avro, protobuf or jsonschema. By default the file's name, the subject or the text decides, in that order.
	Type string
	// References are written NAME=SUBJECT:VERSION. Those of the latest version are kept if the text still names them.
	References []string
}

// Draft is a file, and where it would go.
type Draft struct {
	registry.Version
	// Latest has the number 0 if the subject is new.
	Latest  registry.Version
	numbers []int
}

var languagesByEnding = map[string]registry.Language{".avsc": registry.Avro, ".proto": registry.Protobuf}

// Read reads the file and its subject.
func (f File) Read(ctx context.Context, client *registry.Client) (Draft, error) {
	text, err := textfile.Read(f.Path)
	if err != nil {
		return Draft{}, change.InputErrorf("%w", err)
	}
	if strings.TrimSpace(string(text)) == "" || strings.TrimSpace(f.Subject) == "" {
		return Draft{}, change.InputErrorf("give a subject, and a file that is not empty")
	}
	d := Draft{Version: registry.Version{Subject: f.Subject, Text: string(text)}}
	d.numbers, err = client.Numbers(ctx, f.Subject)
	if len(d.numbers) > 0 {
		d.Latest, err = client.Version(ctx, f.Subject, d.numbers[len(d.numbers)-1])
	}
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return Draft{}, err
	}
	d.Language = registry.Language(strings.ToLower(f.Type))
	for _, guess := range []registry.Language{languagesByEnding[filepath.Ext(f.Path)], d.Latest.Language, registry.LanguageOf(d.Text)} {
		if d.Language == "" {
			d.Language = guess
		}
	}
	if d.Language == registry.Avro { // Java's parser takes comments, and the registry drops them
		text = avroschema.WithoutComments(text)
		d.Text = string(text)
	}
	switch d.Language {
	case registry.Protobuf:
	case registry.Avro, registry.JSONSchema:
		if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
			return Draft{}, change.InputErrorf("%s is not JSON, as a schema of the type %s is: %w", f.Path, d.Language, err)
		}
	default:
		return Draft{}, change.InputErrorf("%q is not a type of schema: use avro, protobuf or jsonschema", f.Type)
	}
	d.Imports, err = f.imports(d)
	return d, err
}

func (f File) imports(d Draft) (imports []registry.Import, err error) {
	for _, text := range f.References {
		name, target, _ := strings.Cut(text, "=")
		colon := strings.LastIndexByte(target, ':')
		version, err := strconv.Atoi(target[colon+1:])
		if err != nil || colon < 1 || name == "" {
			return nil, change.InputErrorf("write the reference %q as NAME=SUBJECT:VERSION", text)
		}
		imports = append(imports, registry.Import{Name: name, Subject: target[:colon], Version: version})
	}
	for _, kept := range d.Latest.Imports {
		// Within its namespace, Avro names a type by its last part.
		short := kept.Name[strings.LastIndexByte(kept.Name, '.')+1:]
		isNamed := strings.Contains(d.Text, kept.Name) || d.Language == registry.Avro && strings.Contains(d.Text, `"`+short+`"`)
		if isNamed && !slices.ContainsFunc(imports, func(i registry.Import) bool { return i.Name == kept.Name }) {
			imports = append(imports, kept)
		}
	}
	return imports, nil
}

// AsStored returns the draft as the registry has rewritten it, if it is a version already, and otherwise as it is.
func (d Draft) AsStored(ctx context.Context, client *registry.Client) registry.Version {
	if same, err := client.Find(ctx, d.Version); err == nil {
		return same
	}
	return d.Version
}

// Verdict is what the registry says of a draft.
type Verdict struct {
	Level string
	// Existing is the number of the version that is the same schema, or 0.
	Existing int
	// Objections is empty if it is compatible.
	Objections []string
	// Summary is a whole sentence.
	Summary string
}

// Check asks the registry, and changes nothing. It fails for a subject that does not exist: a mistyped name would accept anything.
func (d Draft) Check(ctx context.Context, client *registry.Client) (v Verdict, err error) {
	if len(d.numbers) == 0 {
		if _, err := numbersOf(ctx, client, d.Subject); err != nil {
			return v, err
		}
		return v, change.Stalef("%s has changed", d.Subject)
	}
	v.Level, err = client.Level(ctx, d.Subject)
	if err != nil {
		return v, err
	}
	same, err := client.Find(ctx, d.Version)
	if err == nil {
		v.Existing = same.Number
		v.Summary = fmt.Sprintf("This is version %d of %s already, with the id %d.", same.Number, d.Subject, same.ID)
		return v, nil
	}
	if !errors.Is(err, registry.ErrNotFound) {
		return v, err
	}
	v.Objections, err = client.Objections(ctx, d.Version, d.Latest, v.Level, d.numbers)
	switch {
	case len(v.Objections) > 0:
		v.Summary = fmt.Sprintf("The schema is not compatible with %s, whose level is %s.", d.Subject, v.Level)
	case v.Level == "NONE":
		v.Summary = fmt.Sprintf("The level of %s is NONE, so any schema passes, even one that readers cannot follow.", d.Subject)
	default:
		v.Summary = fmt.Sprintf("The schema is compatible with %s, whose level is %s.", d.Subject, v.Level)
	}
	return v, err
}

// Register plans to add the file to its subject.
func (f File) Register(ctx context.Context, c *cluster.Cluster, client *registry.Client) (*change.Plan, error) {
	d, err := f.Read(ctx, client)
	if err != nil {
		return nil, err
	}
	plan := change.New(c, "Register a schema under %s at %s", f.Subject, client)
	if len(d.numbers) == 0 {
		plan.AddStep("subject "+f.Subject, change.None, string(d.Language))
		plan.Warnf("The subject is new, so there is nothing to check the schema against.")
	} else if err := d.describe(ctx, client, plan); err != nil || plan.Needless != "" {
		return plan, err
	}
	plan.Destructive = true
	plan.Warnf("Producers that use the latest version will take this one up.")
	plan.SetApply(func(ctx context.Context) (string, error) {
		if cause := c.Settings.RegistryReadOnlyCause(); cause != "" {
			return "", fmt.Errorf("%w, so nothing was changed: %s", kafka.ErrReadOnly, cause)
		}
		now, err := client.Numbers(ctx, f.Subject)
		if err != nil && !errors.Is(err, registry.ErrNotFound) {
			return "", fmt.Errorf("nothing was changed: %w", err)
		}
		if !slices.Equal(now, d.numbers) {
			return "", change.Stalef("the versions of %s have changed", f.Subject)
		}
		if err := client.Register(ctx, d.Version); err != nil {
			return "", err
		}
		var stored registry.Version
		var unread error
		if change.ReadBack(ctx, c, func() error {
			stored, unread = client.Find(ctx, d.Version)
			return unread
		}) != nil {
			return "", fmt.Errorf("the registry accepted the schema, but it could not be read back: %w", unread)
		}
		return fmt.Sprintf("%s now has version %d, with the id %d.", f.Subject, stored.Number, stored.ID), nil
	})
	return plan, nil
}

// describe gives the plan for a subject that exists its steps.
func (d Draft) describe(ctx context.Context, client *registry.Client, plan *change.Plan) error {
	verdict, err := d.Check(ctx, client)
	switch {
	case err != nil:
		return err
	case len(verdict.Objections) > 0:
		return fmt.Errorf("%s Nothing was changed.\n%s", verdict.Summary, strings.Join(verdict.Objections, "\n"))
	case verdict.Existing > 0:
		plan.Needless = verdict.Summary
		return nil
	}
	plan.Warnf("%s", verdict.Summary)
	text := func(value []byte) string {
		var out bytes.Buffer
		if json.Compact(&out, value) != nil {
			return change.None
		}
		return out.String()
	}
	for _, c := range Diff(d.Latest, d.Version) {
		plan.AddStep(c.Path, text(c.Old), text(c.New))
	}
	return nil
}
