package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
)

// Diagnose checks a model's settings, server and key at no cost. note describes what was and was not verified.
func Diagnose(ctx context.Context, model config.Model) (note string, err error) {
	if model.Provider == config.PracticeProvider {
		return "a practice model, which replays recorded answers", nil
	}
	c, err := NewClient(ctx, model)
	if err != nil {
		return "", err
	}
	if model.Provider == config.OpenRouter {
		return c.diagnoseOpenRouter(ctx)
	}
	_, path := c.api.paths()
	catalog, failed := c.getJSON(ctx, path)
	switch _, listed := findModel(catalog, model.Name); {
	case failed != nil && (failed.status == http.StatusNotFound || failed.status == http.StatusMethodNotAllowed):
		return "the server answers but has no list of models, so the key and name are untested; check that baseUrl is its API's address", nil
	case failed != nil:
		return "", failed
	case !listed:
		return "the server accepts the request but does not list this model; unless the name is an alias, check its spelling", nil
	}
	return "the server accepts the request and lists the model; it does not report credit", nil
}

// diagnoseOpenRouter queries the key endpoint, since the model catalog needs no authentication.
func (c *Client) diagnoseOpenRouter(ctx context.Context) (string, error) {
	key, failed := c.getJSON(ctx, "key")
	if failed != nil {
		return "", failed
	}
	note := fmt.Sprintf("the key is accepted; %s in and %s out for a million tokens", format.USD(c.model.InputUSDPerMTok), format.USD(c.model.OutputUSDPerMTok))
	remaining := key.Get("data.limit_remaining")
	if remaining.Type != gjson.Number {
		return note + "; the key has no spending limit", nil
	}
	if remaining.Num <= 0 {
		return "", errors.New("the key's spending limit is used up: raise it at OpenRouter")
	}
	if remainingUSD, ok := parseUSD(remaining); ok {
		note += "; " + format.USD(remainingUSD) + " left under the key's limit"
	}
	return note, nil
}

// getJSON fetches a JSON document from an unbilled endpoint.
func (c *Client) getJSON(ctx context.Context, path string) (document gjson.Result, failed *failure) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	failed = c.doRequest(ctx, http.MethodGet, path, nil, c.idleTimeout, func(body io.Reader) *failure {
		text, err := io.ReadAll(body)
		if err != nil {
			return newConnectionFailure(err)
		}
		var ok bool
		if document, ok = parseJSON(text); !ok {
			return &failure{message: "the reply is not JSON", fix: "check baseUrl and provider"}
		}
		return nil
	})
	return document, failed
}
