package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/config"
)

// ErrUnlisted means that OpenRouter's list has no model of that name: it is misspelled or retired.
var ErrUnlisted = errors.New("OpenRouter does not list it: use its full id, such as vendor/model, or a current model")

// ResolvePrices returns models with missing prices filled in from OpenRouter, which needs no key and costs nothing. It validates the
// settings as NewClient does, so that errors appear at startup. An unlisted model stays Unpriced, and is an error only if no other model
// remains.
func ResolvePrices(ctx context.Context, models []config.Model) ([]config.Model, error) {
	models = slices.Clone(models)
	catalogs := map[string]gjson.Result{}
	unlistedCount := 0
	for i := range models {
		err := resolveModelPrices(ctx, &models[i], catalogs)
		if errors.Is(err, ErrUnlisted) && unlistedCount+1 < len(models) {
			unlistedCount++
		} else if err != nil {
			return nil, fmt.Errorf("model %s: %w", models[i].Name, err)
		}
	}
	return models, nil
}

func resolveModelPrices(ctx context.Context, model *config.Model, catalogs map[string]gjson.Result) error {
	if model.Provider == config.OpenRouter && strings.Contains(model.Name, ":online") {
		return errors.New("remove :online from its name: web searches are billed outside the model's prices")
	}
	if !model.Unpriced {
		return nil
	}
	catalog, known := catalogs[model.BaseURL]
	if !known {
		var failed *failure
		if catalog, failed = newClient(*model, "").getJSON(ctx, "models"); failed != nil {
			return fmt.Errorf("read its prices from OpenRouter, or set inputUsdPerMTok and outputUsdPerMTok: %w", failed)
		}
		catalogs[model.BaseURL] = catalog
	}
	entry, listed := findModel(catalog, model.Name)
	if !listed {
		return ErrUnlisted
	}
	return setPrices(model, entry)
}

// variantSuffix matches a routing suffix, or Ollama's default tag.
var variantSuffix = regexp.MustCompile(`:(nitro|floor|exacto|latest)$`)

// findModel returns the entry for name in a server's model catalog.
func findModel(catalog gjson.Result, name string) (gjson.Result, bool) {
	for _, entry := range catalog.Get("data").Array() {
		if variantSuffix.ReplaceAllString(entry.Get("id").Str, "") == variantSuffix.ReplaceAllString(name, "") {
			return entry, true
		}
	}
	return gjson.Result{}, false
}

// setPrices copies the per-token prices of an OpenRouter catalog entry to model.
func setPrices(model *config.Model, entry gjson.Result) error {
	pricing := entry.Get("pricing")
	input, hasInput := parseUSD(pricing.Get("prompt"))
	output, hasOutput := parseUSD(pricing.Get("completion"))
	if !hasInput || !hasOutput {
		return errors.New("OpenRouter has no fixed price for it: set inputUsdPerMTok and outputUsdPerMTok to the most that you will pay")
	}
	if fee, _ := parseUSD(pricing.Get("request")); fee.IsPositive() {
		return errors.New("OpenRouter charges a fee for each request to it, which a hold cannot cover: choose another model")
	}
	priceOr := func(field string, fallback decimal.Decimal) decimal.Decimal {
		if price, _ := parseUSD(pricing.Get(field)); price.IsPositive() {
			return price.Shift(6)
		}
		return fallback.Shift(6)
	}
	model.InputUSDPerMTok = input.Shift(6)
	model.OutputUSDPerMTok = decimal.Max(output.Shift(6), priceOr("internal_reasoning", output))
	model.CacheReadUSDPerMTok = priceOr("input_cache_read", input)
	model.CacheWriteUSDPerMTok = priceOr("input_cache_write", input)
	model.Unpriced = false
	return nil
}

// setMaxPrice excludes the routes whose prices exceed those from which the hold was computed.
func setMaxPrice(body jsonObject, model *config.Model, request Request) {
	var preferences jsonObject
	if json.Unmarshal(body["provider"], &preferences) != nil || preferences == nil {
		preferences = jsonObject{}
	}
	preferences["max_price"] = toJSON(map[string]json.Number{
		"prompt":     json.Number(model.InputUSDPerMTok.String()),
		"completion": json.Number(model.OutputUSDPerMTok.String()),
		"request":    "0",
	})
	body["provider"] = toJSON(preferences)
	if len(request.Tools) > 0 && strings.HasPrefix(model.Name, "anthropic/") {
		body["cache_control"] = json.RawMessage(`{"type":"ephemeral"}`)
	}
}

// parseReportedCost returns the cost that OpenRouter reports. With BYOK, "cost" is only its fee, so the upstream cost is added.
func parseReportedCost(report gjson.Result) (decimal.Decimal, bool) {
	cost, ok := parseUSD(report.Get("cost"))
	if ok && report.Get("is_byok").Bool() {
		upstream, known := parseUSD(report.Get("cost_details.upstream_inference_cost"))
		return cost.Add(upstream), known
	}
	return cost, ok
}
