package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// reservedFields maps a reason to the fields that extraBody may not set. The names are in lower case, without underscores.
var reservedFields = map[string][]string{
	"the agent sets it": {"model", "messages", "system", "prompt", "tools", "functions", "stream", "streamoptions", "cachecontrol", "maxprice"},
	"it could lift the output limit: use maxOutputTokens": {
		"maxtokens", "maxcompletiontokens", "maxoutputtokens", "maxnewtokens", "maxtokenstosample", "numpredict", "npredict",
	},
	"it multiplies the bill": {"n", "bestof", "candidatecount", "numreturnsequences", "numgenerations"},
	"it is billed outside the model's prices": {
		"models", "fallbacks", "route", "preset", "plugins", "websearchoptions", "searchparameters", "enablesearch",
		"mcpservers", "container", "prediction", "audio", "modalities", "promptcacheoptions", "speed", "inferencegeo", "servicetier",
	},
}

var (
	// wrapperFields are objects whose fields some servers treat as top-level fields.
	wrapperFields = []string{"options", "extrabody", "generationconfig", "samplingparams", "parameters", "google", "provider"}
	// listPriceValues lists the tier, speed and region values that cost no more than the model's prices.
	listPriceValues = []string{"auto", "default", "flex", "standard", "standard_only", "global"}
)

// checkExtraBody rejects the fields that would invalidate a call's worst-case cost.
func checkExtraBody(path string, extra map[string]json.RawMessage) error {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		name := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
		if slices.Contains([]string{"servicetier", "speed", "inferencegeo"}, name) && slices.Contains(listPriceValues, strings.Trim(string(extra[key]), `"`)) {
			continue
		}
		for reason, names := range reservedFields {
			if slices.Contains(names, name) {
				return fmt.Errorf("remove %s.%s: %s", path, key, reason)
			}
		}
		var inner map[string]json.RawMessage
		if slices.Contains(wrapperFields, name) && json.Unmarshal(extra[key], &inner) == nil {
			if err := checkExtraBody(path+"."+key, inner); err != nil {
				return err
			}
		}
	}
	return nil
}
