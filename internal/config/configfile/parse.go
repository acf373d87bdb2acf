package configfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"kwhere/internal/config/secret"
)

// document is a File, and where its parts stand in the text.
type document struct {
	File
	lines []string
	top   []pair
}

// parse walks the nodes itself, since the library's own errors quote values, and those may be passwords.
func parse(text string) (document, error) {
	var doc document
	if text != "" {
		doc.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	root, err := rootOf(text)
	if err != nil || root == nil {
		return doc, err
	}
	doc.top, err = pairsOf(root)
	if err != nil {
		return doc, err
	}
	// The version comes first: a newer file may have anything in it.
	if err := checkVersion(doc.find("version").value); err != nil {
		return doc, err
	}
	err = readFields(root, fields{
		"version":  func(*yaml.Node) error { return nil },
		"default":  into(&doc.Default),
		"theme":    into(&doc.Theme),
		"clusters": doc.readClusters,
	})
	if err == nil && doc.Default != "" {
		if _, missing := doc.Cluster(doc.Default); missing != nil {
			err = errorAt(doc.find("default").key, "default: %w", missing)
		}
	}
	return doc, err
}

func rootOf(text string) (*yaml.Node, error) {
	var first, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err == nil && !isEmpty(second.Content[0]):
		return nil, errorAt(&second, "a second document starts here: remove the ---")
	case err == nil, errors.Is(err, io.EOF):
	case strings.Contains(err.Error(), "unknown anchor"):
		return nil, errors.New("a value starts with *: put it in quotes")
	default:
		return nil, fmt.Errorf("%s; indent with spaces, and put a value with special characters in 'single quotes'",
			strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(first.Content) == 0 {
		return nil, nil
	}
	return first.Content[0], nil
}

// find returns the zero pair if there is no such key at the top.
func (d *document) find(key string) pair {
	if i := slices.IndexFunc(d.top, func(p pair) bool { return p.key.Value == key }); i >= 0 {
		return d.top[i]
	}
	return pair{}
}

func checkVersion(node *yaml.Node) error {
	if node == nil {
		return nil
	}
	switch n, err := strconv.Atoi(node.Value); {
	case err != nil || n < 1:
		return errorAt(node, "the version must be %d", version)
	case n > version:
		return errorAt(node, "this is a file of version %d, and this kwhere knows only version %d: upgrade kwhere", n, version)
	}
	return nil
}

func (d *document) readClusters(node *yaml.Node) error {
	named, err := pairsOf(node)
	if err != nil {
		return err
	}
	for _, p := range named {
		if IsReadOnlyName(p.key.Value) && p.value.Kind == yaml.ScalarNode && !isEmpty(p.value) {
			return misplacedReadOnly(p.key, "among the clusters' names")
		}
		c := Cluster{Name: p.key.Value, Line: p.key.Line}
		err := readFields(p.value, fields{
			"color": c.readColor, "read_only": intoBool(&c.ReadOnly),
			"brokers": intoJoined(&c.Brokers), "zookeeper": into(&c.ZooKeeper), "listener": into(&c.Listener),
			"registry": intoJoined(&c.Registry), "connect": intoJoined(&c.Connect), "log_dirs": intoList(&c.LogDirs),
			"rewrite": intoList(&c.Rewrites), "proxy": into(&c.Proxy),
			"properties": into(&c.Properties), "settings": c.readSettings,
		})
		if err != nil {
			return err
		}
		d.Clusters = append(d.Clusters, c)
	}
	return nil
}

func (c *Cluster) readColor(node *yaml.Node) error {
	if isEmpty(node) {
		return errorAt(node, `the color is empty: put one such as "#ff8800" in quotes`)
	}
	return into(&c.Color)(node)
}

func (c *Cluster) readSettings(node *yaml.Node) error {
	named, err := pairsOf(node)
	if err != nil {
		return err
	}
	for _, p := range named {
		if IsReadOnlyName(p.key.Value) {
			return misplacedReadOnly(p.key, "under settings")
		}
		hasComment := p.value.Style == 0 && p.key.LineComment+p.value.LineComment != ""
		setting := Setting{Name: p.key.Value, Line: p.key.Line, HasComment: hasComment}
		if err := readValue(p.value, &setting.Value); err != nil {
			return err
		}
		c.Settings = append(c.Settings, setting)
	}
	return nil
}

func readValue(node *yaml.Node, value *secret.Value) error {
	if node.Kind != yaml.MappingNode {
		return into(&value.Text)(node)
	}
	sources := fields{"env": into(&value.Env), "file": into(&value.File), "command": into(&value.Command)}
	// A password in braces looks like a mapping, so this error must not name the key.
	if len(node.Content) != 2 || readFields(node, sources) != nil || *value == (secret.Value{}) {
		return errorAt(node, "give a value in quotes, or one of: %s", strings.Join(slices.Sorted(maps.Keys(sources)), ", "))
	}
	return nil
}
