package pricing

import (
	"math"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/numeric"
	"github.com/autoagent/autoagent/market"
)

// The assumed usage of a call, before any has been observed.
const (
	bytesPerToken       = 3.5
	instructionTokens   = 120
	defaultOutputTokens = 400
	// commandRounds is the number of calls for a prompt with a command check. Each resends the whole conversation.
	commandRounds = 4
	// instructionBytes and toolBytes cover the instructions and tool definitions that a request adds to the prompt.
	instructionBytes = 1024
	toolBytes        = 4096
)

// model is a configured model with its prices as floats, in USD a token.
type model struct {
	config.Model
	id                                     uint64
	inputPrice, outputPrice, maxInputPrice float64
	// relativeLogPrice is the model's log price minus the mean over all models.
	relativeLogPrice float64
}

func newModels(configured []config.Model) []model {
	models := make([]model, len(configured))
	mean := 0.0
	for i, m := range configured {
		models[i] = model{
			Model: m, id: hashText(m.Name), inputPrice: numeric.ToFloat(m.Cost(1, 0)), outputPrice: numeric.ToFloat(m.Cost(0, 1)),
			maxInputPrice:    numeric.ToFloat(m.WorstCaseCost(0, 0)) / config.InputOverheadTokens,
			relativeLogPrice: math.Log(numeric.ToFloat(m.Cost(1e6, 1e6)) + 0.1), // a free model counts as a cheap one
		}
		mean += models[i].relativeLogPrice / float64(len(models))
	}
	for i := range models {
		models[i].relativeLogPrice -= mean
	}
	return models
}

// estimateListCost returns the cost of the prompt at list prices, with a reply of defaultOutputTokens.
func (m *model) estimateListCost(p *market.Prompt) float64 {
	input := float64(countInputBytes(p))/bytesPerToken + instructionTokens
	if isCommand(p) {
		input += toolBytes/bytesPerToken + defaultOutputTokens*commandRounds/2
	}
	return estimateCallCount(p) * (input*m.inputPrice + defaultOutputTokens*m.outputPrice)
}

// computeOutputLimit returns the output tokens per call that cost pays for, at least minTokens and at most the model's limit.
func (m *model) computeOutputLimit(p *market.Prompt, cost float64, minTokens int64) int64 {
	limit := minTokens
	if m.outputPrice > 0 {
		tokens := (cost/estimateCallCount(p) - float64(countInputBytes(p))/bytesPerToken*m.inputPrice) / m.outputPrice
		limit = max(minTokens, int64(min(tokens, 1e9)))
	}
	if m.MaxOutputTokens > 0 {
		limit = min(limit, m.MaxOutputTokens)
	}
	return limit
}

// computeWorstCaseCost mirrors config.Model.WorstCaseCost for the first call, in floats.
func (m *model) computeWorstCaseCost(p *market.Prompt, outputLimit int64) float64 {
	return float64(estimateRequestBytes(p)+config.InputOverheadTokens)*m.maxInputPrice + float64(outputLimit)*m.outputPrice
}

func isCommand(p *market.Prompt) bool { return p.Check != nil && p.Check.Kind == market.CheckCommand }

func estimateCallCount(p *market.Prompt) float64 {
	if isCommand(p) {
		return commandRounds
	}
	return 1
}

func countInputBytes(p *market.Prompt) int { return max(p.InputBytes, len(p.Text)) }

// estimateRequestBytes allows a tenth more for JSON's escapes.
func estimateRequestBytes(p *market.Prompt) int {
	size := countInputBytes(p) + countInputBytes(p)/10 + instructionBytes
	if isCommand(p) {
		size += toolBytes
	}
	return size
}

// estimateCheckSeconds returns the expected run time of the public check in one try.
func estimateCheckSeconds(p *market.Prompt) float64 {
	switch {
	case isCommand(p):
		return 5 * commandRounds
	case p.Check != nil && p.Check.Kind == market.CheckPython:
		return 0.5
	}
	return 0
}

// hashText is FNV-1a, which unlike hash/maphash is the same in every process.
func hashText(s string) uint64 {
	h := uint64(hashStart)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * hashPrime
	}
	return h
}

const (
	hashStart = 14695981039346656037
	hashPrime = 1099511628211
)
