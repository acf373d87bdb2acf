package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
)

// Apicurio serves Confluent's API under /apis/ccompat/. A server setting decides which of Apicurio's two kinds of id that
// API takes. So ids written by Apicurio's serializers are looked up in its native API, which versions 2 and 3 both have.
const (
	apicurioCompatible = "/apis/ccompat/"
	apicurioOwn        = "/apis/registry/v2"
)

// apicurioURLs maps each URL of Apicurio's Confluent-compatible API to the URL of its native API.
func apicurioURLs(urls []string) (own []string) {
	for _, u := range urls {
		if server, _, found := strings.Cut(u, apicurioCompatible); found {
			own = append(own, server+apicurioOwn)
		}
	}
	return own
}

// acceptAnything replaces Confluent's media type, which Apicurio's own API refuses.
func acceptAnything(req *http.Request) error {
	req.Header.Set("Accept", "*/*")
	return nil
}

// IsApicurio reports that the registry's URL is one of Apicurio's.
func (c *Client) IsApicurio() bool { return c.apicurio != nil }

type apicurioReference struct{ GroupID, ArtifactID, Version, Name string }

func (c *Client) fromApicurio(ctx context.Context, ref Ref) (Schema, error) {
	schema := Schema{ID: int(ref.ID)}
	seen := map[string]bool{}
	var fetch func(path, what string) (string, error)
	fetch = func(path, what string) (string, error) {
		var text []byte
		if err := c.apicurio.Do(ctx, http.MethodGet, path, nil, &text); err != nil {
			return "", c.explain(what, err)
		}
		var references []apicurioReference
		err := c.apicurio.Do(ctx, http.MethodGet, path+"/references", nil, &references)
		answer, answered := errors.AsType[*sr.ResponseError](err)
		if err != nil && (!answered || answer.StatusCode != http.StatusNotFound) { // old versions have no references
			return "", c.explain("the references of "+what, err)
		}
		for _, r := range references {
			if seen[r.Name] || len(seen) >= maxReferences {
				continue
			}
			seen[r.Name] = true
			group, artifact := url.PathEscape(cmp.Or(r.GroupID, "default")), url.PathEscape(r.ArtifactID)
			target, err := fetch(fmt.Sprintf("/groups/%s/artifacts/%s/versions/%s", group, artifact, url.PathEscape(r.Version)),
				fmt.Sprintf("the reference %q of %s", r.Name, ref))
			if err != nil {
				return "", err
			}
			schema.References = append(schema.References, Reference{r.Name, target})
		}
		return string(text), nil
	}
	text, err := fetch(fmt.Sprintf("/ids/%s/%d", ref.Space, ref.ID), ref.String())
	schema.Text, schema.Language = text, LanguageOf(text)
	return schema, err
}

// LanguageOf tells the three apart, for a text that comes without its type.
func LanguageOf(text string) Language {
	if !json.Valid([]byte(text)) {
		return Protobuf
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &members) != nil { // a union or a type's name
		return Avro
	}
	if members["$schema"] != nil || members["type"] == nil || string(members["type"]) == `"object"` {
		return JSONSchema
	}
	return Avro
}
