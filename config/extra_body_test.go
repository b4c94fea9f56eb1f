package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExtraBodyCannotRaiseTheBill(t *testing.T) {
	for _, extra := range []string{
		`{"n":4}`, `{"Max_Tokens":9}`, `{"maxOutputTokens":9}`, `{"options":{"num_predict":-1}}`, `{"model":"expensive"}`, `{"models":["expensive"]}`,
		`{"extra_body":{"generation_config":{"candidate_count":3}}}`, `{"provider":{"max_price":{"prompt":99}}}`,
		`{"plugins":[{"id":"web"}]}`, `{"service_tier":"priority"}`, `{"speed":"fast"}`, `{"cache_control":{"ttl":"1h"}}`,
	} {
		_, err := Parse([]byte("models: [{name: m, inputUsdPerMTok: 1, outputUsdPerMTok: 1, extraBody: "+extra+"}]"), Options{})
		require.ErrorContains(t, err, "remove models[0].extraBody.", extra)
	}
}
