package config

import (
	"bytes"
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Change assigns a value, in command-line syntax, to a key such as run.tier or models[0].name.
type Change struct{ Key, Value string }

// Rewrite applies changes to the text of the config at path, preserving comments and layout. The result is validated without
// variables or flags, which could mask an error in it.
func Rewrite(text []byte, path string, changes ...Change) ([]byte, error) {
	at := Origin{File: path}
	decoded, err := toUTF8(text)
	if replaced := []byte(string(utf8.RuneError)); err != nil || bytes.Count(decoded, replaced) > bytes.Count(text, replaced) {
		return nil, at.errorf("the file has characters that an edit would lose; save it as UTF-8")
	}
	content := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	for _, change := range changes {
		steps, node, err := change.parse()
		if err != nil {
			return nil, err
		}
		if content, err = spliceValue(content, at, steps, node); err != nil {
			return nil, err
		}
	}
	if bytes.Contains(decoded, []byte("\r\n")) {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	keys, err := readKeys([]byte(content), path)
	if err != nil {
		return nil, err
	}
	if err := (&Config{Source: path, origins: origins{}}).decode(keys, Options{Offline: true, AnyMarketKind: true}); err != nil {
		return nil, err
	}
	return []byte(content), nil
}

// Validate validates the change in isolation from the rest of the file.
func (c Change) Validate() error {
	_, _, err := c.parse()
	return err
}

var entryPath = regexp.MustCompile(`(?i)^(models|markets)(?:\[(\d{1,6})\]|\.(\d{1,6}))\.(.+)$`)

// parse returns the path of keys and indexes to the value, and the node to write.
func (c Change) parse() (steps []string, node *yaml.Node, err error) {
	fields, key := configFields, c.Key
	if parts := entryPath.FindStringSubmatch(key); parts != nil {
		list := strings.ToLower(parts[1])
		steps, fields, key = []string{list, parts[2] + parts[3]}, entryFields[list], parts[4]
	}
	f, known := lookupField(fields, key)
	if !known {
		return nil, nil, unknownKeyError(Origin{}, key, fields)
	}
	steps = append(steps, strings.Split(f.key, ".")...)
	v := textValue(strings.TrimSpace(c.Value), Origin{})
	if kind := f.typ.Kind(); kind == reflect.Slice || kind == reflect.Map || f.typ == reflect.TypeFor[Settings]() {
		if v, err = v.parseStructured(); err != nil {
			return nil, nil, err
		}
	}
	parsed := reflect.New(f.typ).Elem()
	if err := (&decoder{origins: origins{}}).set(parsed, f, f.key, v); err != nil {
		return nil, nil, err
	}
	switch {
	case enumValues[f.typ] != nil:
		v.node.Value = parsed.String()
	case entryFields[f.key] != nil:
		for _, entry := range v.items() {
			v.node.Style, entry.node.Style = 0, 0 // an entry reads best with a line for each key
		}
	case f.typ.Kind() == reflect.Slice && v.node.Kind == yaml.ScalarNode:
		list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range pathSeparator.Split(strings.Trim(v.node.Value, ", "), -1) {
			list.Content = append(list.Content, scalarNode(item))
		}
		v.node = list
	}
	return steps, v.node, nil
}

// scalarNode quotes what starts with 0x, since other YAML tools would turn an address into a number.
func scalarNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if strings.HasPrefix(text, "0x") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// nestUnderKeys puts node under the given keys.
func nestUnderKeys(keys []string, node *yaml.Node) *yaml.Node {
	for _, key := range slices.Backward(keys) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalarNode(key), node}}
	}
	return node
}

// findChild finds the child of parent that matches the start of steps. It returns the child's index in parent.Content, or -1,
// and the remaining steps.
func findChild(parent *yaml.Node, steps []string) (int, []string) {
	if index, err := strconv.Atoi(steps[0]); err == nil {
		if parent.Kind == yaml.SequenceNode && index < len(parent.Content) {
			return index, steps[1:]
		}
		return -1, steps
	}
	for i := 0; parent.Kind == yaml.MappingNode && i < len(parent.Content); i += 2 {
		if key := parent.Content[i].Value; strings.EqualFold(key, steps[0]) {
			return i + 1, steps[1:]
		} else if strings.EqualFold(key, strings.Join(steps, ".")) {
			return i + 1, nil
		}
	}
	return -1, steps
}

// spliceValue sets one value in the text. It rewrites only that value, or the outermost {…} or […] around it.
func spliceValue(text string, at Origin, steps []string, node *yaml.Node) (string, error) {
	root, err := parseYAML([]byte(text), at)
	if err != nil {
		return "", err
	}
	p := sourceText{root: root.node}
	if text != "" {
		p.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	var flow, flowKey *yaml.Node
	var flowEnd int
	for parent, key := root.node, (*yaml.Node)(nil); ; {
		at.Line = parent.Line
		if parent.Kind == yaml.AliasNode {
			return "", at.errorf("this is shared through an anchor; edit it by hand")
		}
		if flow == nil && parent.Style&yaml.FlowStyle != 0 {
			flow, flowKey, flowEnd = parent, key, p.lastLine(parent)
		}
		i, rest := findChild(parent, steps)
		if i < 0 {
			if slices.ContainsFunc(steps, isIndex) || parent.Kind != yaml.MappingNode {
				return "", at.errorf("the file has no such entry; entries count from 0, and a new one is added by hand")
			}
			if flow == nil {
				return p.insert(parent, nestUnderKeys(steps, node))
			}
			parent.Content = append(parent.Content, nestUnderKeys(steps, node).Content...)
			return p.replace(flowKey, flow, flowEnd, flow)
		}
		child := parent.Content[i]
		key = nil
		if parent.Kind == yaml.MappingNode {
			key = parent.Content[i-1]
		}
		switch emptySection := (value{node: child}).isEmpty() && !slices.ContainsFunc(rest, isIndex); {
		case len(rest) > 0 && !emptySection:
			parent, steps = child, rest
		case child.Anchor != "":
			return "", root.child(child).at.errorf("this is shared through an anchor; edit it by hand")
		case flow == nil:
			return p.replace(key, child, p.lastLine(child), nestUnderKeys(rest, node))
		default:
			parent.Content[i] = nestUnderKeys(rest, node)
			return p.replace(flowKey, flow, flowEnd, flow)
		}
	}
}

func isIndex(step string) bool { return strings.Trim(step, "0123456789") == "" }

// sourceText holds a file's lines and their parsed tree.
type sourceText struct {
	lines []string
	root  *yaml.Node
}

func flattenNodes(node *yaml.Node) []*yaml.Node {
	nodes := []*yaml.Node{node}
	for _, child := range node.Content {
		nodes = append(nodes, flattenNodes(child)...)
	}
	return nodes
}

var blankLinePattern = regexp.MustCompile(`^\s*(-|---|\.\.\.)?\s*(#.*)?$`)

// lastLine returns the line on which node ends. A node records only its start, so this searches backwards from the next node.
func (p sourceText) lastLine(node *yaml.Node) int {
	all, last := flattenNodes(p.root), len(p.lines)
	if next := slices.Index(all, node) + len(flattenNodes(node)); next < len(all) {
		last = min(last, all[next].Line-1)
	}
	for node.Line > 0 && last > node.Line && blankLinePattern.MatchString(p.lines[last-1]) {
		last--
	}
	return last
}

// renderLines writes node with each line indented.
func renderLines(node *yaml.Node, indent int) ([]string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(node), encoder.Close())
	lines := strings.Split(strings.TrimRight(text.String(), "\n"), "\n")
	for i := range lines {
		lines[i] = strings.Repeat(" ", indent) + lines[i]
	}
	return lines, err
}

// replaceLines returns the text with the index range [from, to) replaced by lines.
func (p sourceText) replaceLines(from, to int, lines []string) string {
	return strings.Join(slices.Concat(p.lines[:from], lines, p.lines[to:]), "\n") + "\n"
}

// insert adds a mapping's keys at the end of parent.
func (p sourceText) insert(parent, added *yaml.Node) (string, error) {
	indent := 0
	if len(parent.Content) > 0 {
		indent = parent.Content[0].Column - 1
	}
	lines, err := renderLines(added, indent)
	end := p.lastLine(parent)
	return p.replaceLines(end, end, lines), err
}

// replace replaces old, which ends on line last, with next. key is nil for a list entry or the root.
func (p sourceText) replace(key, old *yaml.Node, last int, next *yaml.Node) (string, error) {
	start := cmp.Or(key, old)
	if start.Line > last || last > len(p.lines) || start.Column-1 > utf8.RuneCountInString(p.lines[start.Line-1]) {
		return "", Origin{}.errorf("the file has unsupported line endings; edit it by hand")
	}
	first := []rune(p.lines[start.Line-1])
	head := string(first[:start.Column-1])
	if key != nil {
		name, _, _ := strings.Cut(string(first[start.Column-1:]), ":")
		head += name + ": "
	}
	comment := cmp.Or(trailingComment(p.lines[start.Line-1], start, old), trailingComment(p.lines[last-1], start, old))
	bare := *next
	bare.HeadComment, bare.LineComment, bare.FootComment = "", "", ""
	lines, err := renderLines(&bare, start.Column+1)
	if next.Kind == yaml.ScalarNode || next.Style&yaml.FlowStyle != 0 {
		lines[0] = head + strings.TrimLeft(lines[0], " ")
		lines[len(lines)-1] += comment
	} else {
		lines = slices.Insert(lines, 0, strings.TrimRight(head, " ")+comment)
	}
	return p.replaceLines(start.Line-1, last, lines), err
}

// trailingComment returns the line comment of one of nodes with which line ends, including the preceding spaces.
func trailingComment(line string, nodes ...*yaml.Node) string {
	for _, node := range nodes {
		if code, has := strings.CutSuffix(strings.TrimRight(line, " \t"), strings.TrimSpace(node.LineComment)); has && node.LineComment != "" {
			return line[len(strings.TrimRight(code, " \t")):]
		}
	}
	return ""
}
