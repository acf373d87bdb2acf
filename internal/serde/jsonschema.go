package serde

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/textfile"
)

// A loader gives the text of a $ref. None of them uses the network.
type loader func(address string) ([]byte, error)

func (l loader) Load(address string) (any, error) {
	text, err := l(address)
	if err == nil {
		err = jsontext.Check(text) // for the line and column
	}
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

func fileValidator(path string) (*validator, error) {
	return compileValidator(path, func(address string) ([]byte, error) {
		if u, err := url.Parse(address); err != nil || u.Scheme != "file" || u.Host != "" {
			return nil, errors.New("remote references are never fetched; save it beside the schema and refer to the file")
		}
		path, err := jsonschema.FileLoader{}.ToFile(address)
		if err != nil {
			return nil, err
		}
		return textfile.Read(path)
	})
}

// registeredValidator compiles on first use, since reading a record needs no validator.
func registeredValidator(found registry.Schema) func() (*validator, error) {
	const root = "registry://schemas/" + registeredName
	return sync.OnceValues(func() (*validator, error) {
		return compileValidator(root, func(address string) ([]byte, error) {
			if address == root {
				return []byte(found.Text), nil
			}
			return findReference(found.References, address)
		})
	})
}

// findReference takes the longest name that ends the address: a reference is
// registered under the text of the $ref, which has since been made absolute.
func findReference(references []registry.Reference, address string) ([]byte, error) {
	var best registry.Reference
	for _, ref := range references {
		name := strings.TrimLeft(ref.Name, "./")
		if (address == ref.Name || strings.HasSuffix(address, "/"+name)) && len(ref.Name) > len(best.Name) {
			best = ref
		}
	}
	if best.Name == "" {
		return nil, errors.New("it is not among the schema's references in the registry, and remote references are never fetched")
	}
	return []byte(best.Text), nil
}

// A validator is a compiled JSON Schema.
type validator struct {
	root     *jsonschema.Schema
	patterns *patterns
}

func compileValidator(address string, load loader) (*validator, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7) // as in Confluent's serializer
	compiler.UseLoader(load)
	patterns := new(patterns)
	compiler.UseRegexpEngine(patterns.compile)
	compiled, err := compiler.Compile(address)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	return &validator{compiled, patterns}, nil
}

func (v *validator) validate(input []byte) error {
	if err := jsontext.Check(input); err != nil {
		return err
	}
	err := v.patterns.validate(func() error { return v.root.Validate(jsontext.Native(input)) })
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		found := violations(invalid)
		slices.Sort(found)
		return errors.New(strings.Join(found[:min(len(found), 5)], "; "))
	}
	return err
}

func violations(e *jsonschema.ValidationError) []string {
	var found []string
	for _, cause := range e.Causes {
		found = append(found, violations(cause)...)
	}
	if found != nil {
		return found
	}
	text := e.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	if len(e.InstanceLocation) > 0 {
		text = "field " + strings.Join(e.InstanceLocation, ".") + ": " + text
	}
	return []string{text}
}
