package configfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kwhere/internal/text/suggest"
)

type pair struct{ key, value *yaml.Node }

// fields says how to read each key of a mapping.
type fields map[string]func(*yaml.Node) error

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pairsOf returns a mapping's entries in their order, then those that it takes from another with <<.
func pairsOf(node *yaml.Node) ([]pair, error) {
	if isEmpty(node) {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, errorAt(node, `write "name: value" lines here, with a space after each colon`)
	}
	var own, merged []pair
	has := func(p pair) bool {
		return slices.ContainsFunc(own, func(other pair) bool { return other.key.Value == p.key.Value })
	}
	for entry := range slices.Chunk(node.Content, 2) {
		p := pair{entry[0], resolveAlias(entry[1])}
		switch {
		case p.key.Tag == "!!merge" && p.value.Line >= node.Line:
			return nil, errorAt(p.key, "<< takes one mapping from further up")
		case p.key.Tag == "!!merge":
			more, err := pairsOf(p.value)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		case has(p):
			return nil, errorAt(p.key, "%s is given twice", p.key.Value)
		default:
			own = append(own, p)
		}
	}
	return append(own, slices.DeleteFunc(merged, has)...), nil
}

// readFields refuses a key that it does not know: a misspelt read_only must not go unnoticed.
func readFields(node *yaml.Node, known fields) error {
	pairs, err := pairsOf(node)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		read := known[p.key.Value]
		if read == nil {
			names := slices.Sorted(maps.Keys(known))
			return errorAt(p.key, "%s is not known here%s: there are %s",
				p.key.Value, suggest.Question(p.key.Value, names), strings.Join(names, ", "))
		}
		if err := read(p.value); err != nil {
			return err
		}
	}
	return nil
}

// into takes a value as it is written, so that 007, no and null stay what they are.
func into(text *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.ScalarNode || node.Style&yaml.TaggedStyle != 0 || isEmpty(node) && node.Anchor != "" {
			return errorAt(node, "write one value here, in 'single quotes' if it starts with a sign")
		}
		if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 && readOnlyInValue.MatchString(node.Value) {
			return misplacedReadOnly(node, "within the value that starts here")
		}
		*text = strings.TrimSpace(node.Value)
		return nil
	}
}

func intoBool(on *bool) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		word := strings.ToLower(node.Value)
		*on = slices.Contains([]string{"true", "yes", "on"}, word)
		if !*on && !slices.Contains([]string{"false", "no", "off"}, word) {
			return errorAt(node, "write true or false")
		}
		return nil
	}
}

// intoList takes a list, or one value alone.
func intoList(list *[]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		for _, item := range items {
			var text string
			if err := into(&text)(resolveAlias(item)); err != nil {
				return err
			}
			if text != "" {
				*list = append(*list, text)
			}
		}
		return nil
	}
}

func intoJoined(text *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		var list []string
		err := intoList(&list)(node)
		*text = strings.Join(list, ",")
		return err
	}
}
