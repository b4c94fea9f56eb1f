package llm

import (
	"net/http"
	"net/url"
	"regexp"

	"github.com/autoagent/autoagent/config"
)

// limitField selects the field that has the output limit on an OpenAI-compatible API. The values are tried in order.
type limitField int

const (
	// An unknown server gets both fields, since it may silently ignore one.
	bothLimitFields limitField = iota
	maxTokens
	maxCompletionTokens
)

// dialect is the request format that a server accepts. It is detected from rejections, which are not billed.
type dialect struct {
	limitField limitField
	// noStream requests a non-streamed response.
	noStream bool
}

func getInitialDialect(model config.Model) dialect {
	address, err := url.Parse(model.BaseURL)
	switch {
	case model.Provider == config.Anthropic, model.Provider == config.OpenRouter:
		return dialect{limitField: maxTokens}
	case err == nil && address.Host == "api.openai.com":
		return dialect{limitField: maxCompletionTokens}
	}
	return dialect{}
}

var (
	mentionsLimitField = regexp.MustCompile(`max_(completion_)?tokens`)
	mentionsStream     = regexp.MustCompile(`(?i)\bstream(ing|_options)?\b`)
	// A field that is rejected for its value, such as a limit that is too large, must stay in the request.
	unsupportedField = regexp.MustCompile(`(?i)max_completion_tokens|unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected|extra_forbidden|deprecated|instead|same time|\bboth\b|only one|exclusive`)
)

// adjustAfter returns the dialect to try after f, which is d if f is unrelated to the request format.
func (d dialect) adjustAfter(f *failure, provider config.Provider) dialect {
	if !f.unbilled || f.status != http.StatusBadRequest && f.status != http.StatusUnprocessableEntity {
		return d
	}
	switch {
	case !mentionsLimitField.MatchString(f.message):
		d.noStream = d.noStream || mentionsStream.MatchString(f.message)
	case provider != config.Anthropic && (d.limitField == bothLimitFields || d.limitField == maxTokens && unsupportedField.MatchString(f.message)):
		d.limitField++
	}
	return d
}
