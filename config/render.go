package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v4"
)

// YAML renders the effective settings, with secrets redacted. A comment gives the origin of each value that is not from the file.
func (c *Config) YAML() (string, error) {
	lines, err := renderLines(c.describe(c, configFields, ""), 0)
	return strings.Join(lines, "\n"), err
}

// JSON is [Config.YAML] as one object. Amounts are strings.
func (c *Config) JSON() (json.RawMessage, error) {
	return toJSON("", value{node: c.describe(c, configFields, "")})
}

// describe builds the mapping for the struct that owner points to. Keys that have no value are left out.
func (c *Config) describe(owner any, fields []field, parent string) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fields {
		key, v := joinKey(parent, f.key), f.valueIn(owner)
		fromSecret := c.IsSet(key+"Env") || c.IsSet(key+"File")
		if m, ok := owner.(*Market); ok && !f.appliesTo(m.Kind) {
			continue
		}
		if m, ok := owner.(*Model); fromSecret || ok && m.Unpriced && f.typ == reflect.TypeFor[decimal.Decimal]() {
			continue
		}
		node := c.describeValue(v, f, key)
		if node == nil {
			continue
		}
		if at := c.origins[key]; at.File == "" && (node.Kind == yaml.ScalarNode || node.Style == yaml.FlowStyle) {
			node.LineComment = at.String()
		}
		steps, into := strings.Split(f.key, "."), mapping
		if i, rest := findChild(mapping, steps); i >= 0 {
			steps, into = rest, mapping.Content[i]
		}
		into.Content = append(into.Content, nestUnderKeys(steps, node).Content...)
	}
	return mapping
}

func (c *Config) describeValue(v reflect.Value, f field, key string) *yaml.Node {
	switch typed := v.Interface().(type) {
	case decimal.Decimal:
		if typed.Equal(typed.Round(2)) {
			return scalarNode(typed.StringFixed(2))
		}
		return scalarNode(typed.String())
	case bool, int, int64, uint64, float64, map[string]json.RawMessage:
		return jsonNode(typed)
	case Settings: // only the market's factory knows which values are secret
		if typed.source.node == nil {
			return nil
		}
		return scalarNode("[redacted]")
	case *time.Location:
		return scalarNode(typed.String())
	}
	switch {
	case v.IsZero() && f.rule == isCategory:
		return c.describeList(reflect.ValueOf([]string{"ALL"}), f, key)
	case v.IsZero():
		return nil
	case v.Kind() == reflect.Pointer:
		return c.describeValue(v.Elem(), f, key)
	case v.Kind() == reflect.Slice:
		return c.describeList(v, f, key)
	case schemes[f.rule] != nil:
		return scalarNode(RedactURL(v.String()))
	}
	if d, ok := v.Interface().(time.Duration); ok && d%day == 0 {
		return scalarNode(fmt.Sprintf("%dd", d/day))
	} else if text, ok := v.Interface().(fmt.Stringer); ok {
		return scalarNode(text.String())
	}
	return scalarNode(v.String())
}

func (c *Config) describeList(v reflect.Value, f field, key string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for i := range v.Len() {
		if fields := entryFields[key]; fields != nil {
			list.Style, list.Content = 0, append(list.Content, c.describe(v.Index(i).Addr().Interface(), fields, entryKey(key, i)))
		} else if item := c.describeValue(v.Index(i), f, key); item != nil {
			list.Content = append(list.Content, item)
		}
	}
	return list
}

// jsonNode renders v as JSON, which is also valid YAML. It returns nil for null.
func jsonNode(v any) *yaml.Node {
	var document yaml.Node
	if text, err := json.Marshal(v); err != nil || string(text) == "null" || yaml.Unmarshal(text, &document) != nil {
		return nil
	}
	return document.Content[0]
}
