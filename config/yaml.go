package config

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// value is an undecoded setting. Its scalars are still text, so that no amount is converted to a float.
type value struct {
	node *yaml.Node
	at   Origin
}

func textValue(text string, at Origin) value {
	return value{&yaml.Node{Kind: yaml.ScalarNode, Value: text}, at}
}

// child returns a child node of v, with an alias resolved.
func (v value) child(node *yaml.Node) value {
	if v.at.File != "" && node.Line > 0 {
		v.at.Line = node.Line
	}
	v.node = node
	if node.Kind == yaml.AliasNode {
		v.node = node.Alias
	}
	return v
}

func (v value) isEmpty() bool {
	return v.node.Kind == yaml.ScalarNode && (v.node.Tag == "!!null" || strings.TrimSpace(v.node.Value) == "")
}

// parseYAML reads one document. That of an empty text is an empty mapping.
func parseYAML(text []byte, at Origin) (value, error) {
	root := value{&yaml.Node{Kind: yaml.MappingNode}, at}
	// Text copied from a web page is indented with no-break spaces.
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))))
	for found := false; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return root, syntaxError(err, at)
		}
		next := root.child(document.Content[0])
		if next.isEmpty() {
			continue
		}
		if found {
			return root, next.at.errorf("a second YAML document starts here; remove the --- line above it")
		}
		root, found = next, true
	}
	if budget := MaxFileBytes; !isWithinLimits(root.node, &budget, 0) {
		return root, at.errorf("the settings are nested too deep, or their anchors repeat to more than 1 MB; write them without anchors")
	}
	return root, nil
}

// isWithinLimits reports whether node, with its aliases expanded, is within the depth limit and the byte budget.
func isWithinLimits(node *yaml.Node, budget *int, depth int) bool {
	const maxDepth = 64
	if *budget -= max(1, len(node.Value)); *budget < 0 || depth > maxDepth {
		return false
	}
	if node.Kind == yaml.AliasNode {
		return isWithinLimits(node.Alias, budget, depth+1)
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !isWithinLimits(child, budget, depth+1) })
}

func syntaxError(err error, at Origin) error {
	message := err.Error()
	if loadErr, ok := errors.AsType[*yaml.LoadError](err); ok {
		message = loadErr.Message
		if at.File != "" {
			at.Line = loadErr.Mark.Line
		}
	}
	return at.errorf("this is not valid YAML (%s); check the indentation (spaces, not tabs), colons, quotes and brackets here and just above", message)
}

// pair is a key of a mapping and its value.
type pair struct {
	key string
	value
}

// pairs lists a mapping's own keys, followed by those inherited through <<. Two keys are equal if normalize returns the same
// text for them.
func (v value) pairs(normalize func(string) string) ([]pair, error) {
	var pairs []pair
	var merged []value
	lines := map[string]int{}
	for i := 0; i+1 < len(v.node.Content); i += 2 {
		key, val := v.child(v.node.Content[i]), v.child(v.node.Content[i+1])
		if first, repeated := lines[normalize(key.node.Value)]; repeated {
			return nil, key.at.errorf("%s is repeated: it is already on line %d; keep one of them", quoteValue(key.node.Value), first)
		}
		lines[normalize(key.node.Value)] = key.node.Line
		val.at = key.at
		if key.node.Tag == "!!merge" {
			merged = val.items()
		} else {
			pairs = append(pairs, pair{key.node.Value, val})
		}
	}
	for _, source := range merged {
		if source.node.Kind != yaml.MappingNode {
			return nil, source.at.errorf("<< needs an anchor that holds keys, such as <<: *defaults")
		}
		inherited, err := source.pairs(normalize)
		if err != nil {
			return nil, err
		}
		for _, p := range inherited {
			if _, own := lines[normalize(p.key)]; !own {
				lines[normalize(p.key)] = p.at.Line
				pairs = append(pairs, p)
			}
		}
	}
	return pairs, nil
}

// items lists the entries of a sequence. Anything else is a list of one.
func (v value) items() []value {
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(node)
	}
	return items
}

// collectFields adds the values of a mapping to found, by their keys in fields. section is the mapping's own key.
func (v value) collectFields(section string, fields []field, found map[string]value) error {
	pairs, err := v.pairs(strings.ToLower)
	if err != nil {
		return err
	}
	for _, p := range pairs {
		key := joinKey(section, p.key)
		f, known := lookupField(fields, key)
		switch earlier, repeated := found[f.key]; {
		case repeated:
			err = p.at.errorf("%s is repeated: it is already on line %d; keep one of them", f.key, earlier.at.Line)
		case known:
			found[f.key] = p.value
		case strings.HasPrefix(key, "x-"): // reserved for defining anchors
		case !isSection(fields, key):
			err = unknownKeyError(p.at, key, fields)
		case p.node.Kind == yaml.MappingNode:
			err = p.collectFields(key, fields, found)
		case !p.isEmpty():
			err = p.at.errorf("%s must be a mapping; put each on a line of its own below it, indented, as key: value", key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readKeys returns the value of each key in the file.
func readKeys(text []byte, name string) (map[string]value, error) {
	root, err := parseYAML(text, Origin{File: name})
	if err != nil {
		return nil, err
	}
	if root.node.Kind != yaml.MappingNode {
		return nil, syntaxError(errors.New("it has no key: value lines"), root.at)
	}
	found := map[string]value{}
	return found, root.collectFields("", configFields, found)
}
