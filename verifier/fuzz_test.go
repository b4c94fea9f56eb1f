package verifier

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/market"
)

func FuzzFilesRoundTrip(f *testing.F) {
	for _, body := range []string{"", "\n", "no end", "a\r\nb\r\n", "FILE: x\n```\nnested\n```\n", " ````"} {
		f.Add(body, "other\n")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		files := map[string]string{"README.md": first, "src/__init__.py": second}
		decoded, err := DecodeFiles(EncodeFiles(files))
		require.NoError(t, err)
		require.Equal(t, files, decoded)
	})
}

func FuzzAnswers(f *testing.F) {
	for _, answer := range []string{"FILE: a/../../b\n```\n```", "FILE: a\n```\n```", "-,.5 1,", `-$1½e3k \frac{1}{0}²`, "select ';' /* ; */ ; --", `[{"a": 1e5}]`} {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		files, _ := DecodeFiles(answer)
		for name := range files {
			require.True(t, filepath.IsLocal(name), name)
		}
		if query, err := parseSingleQuery(answer); err == nil {
			require.Contains(t, answer, query)
		}
		if check := (market.Check{Kind: market.CheckNumber, Expected: answer}); Validate(check) == nil {
			verdict, err := Verify(t.Context(), check, answer)
			require.NoError(t, err)
			require.True(t, verdict.Pass, "a number equals itself")
		}
		_, err := Verify(t.Context(), market.Check{Kind: market.CheckNumber, Expected: "1"}, answer)
		require.NoError(t, err)
		_, _ = parseJSON(answer, maxSchemaTokens)
		_, _, _ = extractJSON(answer), extractSQL(answer), extractPython(answer)
	})
}
