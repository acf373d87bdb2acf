package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/secret"
	"kwhere/internal/text/lazyregexp"
)

// placeholder is Kafka's ${provider:[path:]key}.
var placeholder = lazyregexp.New(`\$\{([^}:]*):(?:([^}]*):)?([^}]*)\}`)

// fillPlaceholders does the work of Kafka's own config providers. As in Java,
// only a provider that config.providers lists counts, so other text in braces stays.
func (vs values) fillPlaceholders() {
	classes := map[string]string{}
	for name := range strings.SplitSeq(vs.text("config.providers"), ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			classes[name] = vs.text("config.providers." + strings.ToLower(name) + ".class")
		}
	}
	for _, v := range vs.inOrder() {
		v.text = placeholder.ReplaceAllStringFunc(v.text, func(whole string) string {
			parts := placeholder.FindStringSubmatch(whole)
			class, listed := classes[parts[1]]
			if !listed {
				return whole
			}
			text, err := provide(class, parts[2], parts[3])
			v.invalid = cmp.Or(v.invalid, v.withOrigin(err))
			return text
		})
	}
}

func provide(class, path, key string) (string, error) {
	ctx := context.Background() // only a command would need one
	switch class[strings.LastIndexByte(class, '.')+1:] {
	case "EnvVarConfigProvider":
		return secret.Value{Env: key}.Get(ctx)
	case "DirectoryConfigProvider":
		return secret.Value{File: filepath.Join(path, key)}.Get(ctx)
	case "FileConfigProvider":
		file, err := parseProperties(path)
		for _, entry := range slices.Backward(file.Entries) {
			if entry.Name == key {
				return entry.Value, nil
			}
		}
		return "", cmp.Or(err, fmt.Errorf("%s has no %s", path, key))
	}
	return "", errors.New("kwhere has only Kafka's own config providers: " +
		"EnvVarConfigProvider, FileConfigProvider and DirectoryConfigProvider")
}
