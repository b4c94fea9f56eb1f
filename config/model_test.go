package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPerTokenPriceIsRejectedFromEverySource(t *testing.T) {
	validate := newSchemaValidator(t)
	for _, key := range []string{"inputUsdPerMTok", "outputUsdPerMTok", "cacheReadUsdPerMTok", "cacheWriteUsdPerMTok"} {
		modelsWith := func(price string) string {
			return "[{<<: {name: m, inputUsdPerMTok: 1, outputUsdPerMTok: 1}, " + key + ": " + price + "}]"
		}
		for price, expected := range map[string]string{
			"0.000003": "write 3,", "3e-06": "write 3,", "$0.00000015": "write 0.15,", "0.0006": "write 600 (or 0.6 if yours is per thousand",
		} {
			_, err := Parse([]byte("models: "+modelsWith(price)), Options{Path: testPath})
			require.ErrorContains(t, err, key+": ")
			require.ErrorContains(t, err, expected)
			// `init` and `config set` both go through Change.
			require.ErrorContains(t, Change{"models[0]." + key, price}.Validate(), expected)
			t.Run("variable", func(t *testing.T) {
				t.Setenv("AUTOAGENT_MODELS", modelsWith(price))
				_, err := Parse(nil, Options{})
				require.ErrorContains(t, err, expected)
			})
		}
		require.Error(t, validate("models: "+modelsWith("0.000003")))
		for _, price := range []string{"0", "0.00", "0.001", "0.0028", "600"} {
			mustParse(t, "models: "+modelsWith(price))
			require.NoError(t, validate("models: "+modelsWith(price)))
		}
	}
}
