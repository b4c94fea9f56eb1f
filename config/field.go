package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
)

// field is one key of the file, as the tags of its struct field describe it.
type field struct {
	key          string // `key`, after its section's key and a dot where it has one
	defaultValue string // `default`: the value used when the key is omitted
	rule         rule   // `is`
	onEdit       string // `edit`: editLimit, editRestart or empty
	kinds        string // `for`: the market kinds that accept the key, or empty for all
	index        []int
	typ          reflect.Type
}

const (
	editLimit   = "limit"   // a reload may change the key, but not remove it
	editRestart = "restart" // a change takes effect at the next start
)

var (
	configFields = listFields(reflect.TypeFor[Config](), field{})
	modelFields  = listFields(reflect.TypeFor[Model](), field{})
	marketFields = listFields(reflect.TypeFor[Market](), field{})

	// entryFields holds the keys of an entry, for each list of entries.
	entryFields = map[string][]field{"models": modelFields, "markets": marketFields}
)

// listFields lists the keys of struct type t, with its sections and embedded structs flattened.
func listFields(t reflect.Type, parent field) []field {
	var fields []field
	for sf := range t.Fields() {
		key := sf.Tag.Get("key")
		if key == "" && !sf.Anonymous {
			continue
		}
		f := field{
			key:          joinKey(parent.key, key),
			defaultValue: sf.Tag.Get("default"),
			rule:         rule(sf.Tag.Get("is")),
			onEdit:       cmp.Or(sf.Tag.Get("edit"), parent.onEdit),
			kinds:        cmp.Or(sf.Tag.Get("for"), parent.kinds),
			index:        slices.Concat(parent.index, sf.Index),
			typ:          sf.Type,
		}
		if sf.Type.Kind() == reflect.Struct && sf.Type != reflect.TypeFor[decimal.Decimal]() && sf.Type != reflect.TypeFor[Settings]() {
			fields = append(fields, listFields(sf.Type, f)...)
		} else {
			fields = append(fields, f)
		}
	}
	return fields
}

func joinKey(parent, key string) string {
	if parent == "" || key == "" {
		return parent + key
	}
	return parent + "." + key
}

// lookupField finds a key case-insensitively.
func lookupField(fields []field, key string) (field, bool) {
	i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, key) })
	if i < 0 {
		return field{}, false
	}
	return fields[i], true
}

// isSection reports whether key is a mapping of other keys, such as run.
func isSection(fields []field, key string) bool {
	return slices.ContainsFunc(fields, func(f field) bool {
		section, _, nested := strings.Cut(f.key, ".")
		return nested && strings.EqualFold(section, key)
	})
}

// valueIn returns the field within the struct that owner points to.
func (f field) valueIn(owner any) reflect.Value {
	return reflect.ValueOf(owner).Elem().FieldByIndex(f.index)
}

func (f field) appliesTo(kind MarketKind) bool {
	if !kind.IsBuiltIn() {
		kind = registeredKinds
	}
	return f.kinds == "" || slices.Contains(strings.Fields(f.kinds), string(kind))
}

const variablePrefix = "AUTOAGENT_"

// variableNames names the environment variables that set the key: AUTOAGENT_DATA_DIR, or else AUTOAGENT_DATADIR.
func (f field) variableNames() []string {
	joined := strings.ReplaceAll(f.key, ".", "_")
	var spaced strings.Builder
	for _, r := range joined {
		if unicode.IsUpper(r) {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(r)
	}
	return []string{variablePrefix + strings.ToUpper(spaced.String()), variablePrefix + strings.ToUpper(joined)}
}

// Strategies lists every strategy.
var Strategies = []Strategy{ProfitMax, SuccessRate, HighReward, LowCompute, Paced, CustomStrategy}

// enumValues holds the values of each type that has a fixed set of them.
var enumValues = map[reflect.Type][]string{
	reflect.TypeFor[Strategy]():   toStrings(Strategies...),
	reflect.TypeFor[Estimator]():  toStrings(Learned, History),
	reflect.TypeFor[Action]():     toStrings(Reserve, Edit, Command, Submit, Spawn),
	reflect.TypeFor[Tier]():       toStrings(Light, Medium, Heavy),
	reflect.TypeFor[Provider]():   toStrings(OpenAI, Anthropic, OpenRouter, PracticeProvider),
	reflect.TypeFor[MarketKind](): toStrings(PracticeMarket, PromptMarket, ERC8183, Taskmarket),
	reflect.TypeFor[Topic](): toStrings(TopicPaused, TopicBudgetReached, TopicParked, TopicModelParked, TopicApproval,
		TopicLowBalance, TopicIdle, TopicGoalBlocked, TopicGoalEnded, TopicDailySummary),
}

func toStrings[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v)
	}
	return texts
}
