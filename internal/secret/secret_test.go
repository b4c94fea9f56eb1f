package secret_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/secret"
)

func TestRegisterURLRedactsPasswordPathAndQuery(t *testing.T) {
	const url = "https://me:hunter2hunter2@node.example/v2/pathKEY0123456789abc?apikey=queryKEY0123456789"
	secret.RegisterURL(url)
	var out strings.Builder
	_, err := fmt.Fprintf(secret.NewRedactingWriter(&out), "Post %q: refused; bad key pathKEY0123456789abc or queryKEY0123456789", url)
	require.NoError(t, err)
	require.NotContains(t, out.String(), "KEY")
	require.NotContains(t, out.String(), "hunter2")
	require.Contains(t, out.String(), "node.example")
}

func TestCommonWordsAreNotRedacted(t *testing.T) {
	secret.RegisterURL("https://node.example/v1")
	secret.RegisterURL("https://node.example/ethereum")
	secret.RegisterURL("postgres://postgres:postgres@db.example/autoagent")
	require.False(t, secret.ContainsAny("autoagent likes ethereum and postgres"))
	require.Equal(t, "https://[redacted]", secret.Redact("https://node.example/ethereum"))
	secret.Register("")
	require.False(t, secret.ContainsAny("v1 of node.example"))
	secret.Register("sk-planted-key")
	require.True(t, secret.ContainsAny("my key is sk-planted-key."))
}
