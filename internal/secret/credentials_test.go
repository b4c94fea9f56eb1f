package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/secret"
)

func TestMaskCredentialsMasksEachSyntax(t *testing.T) {
	for template, credential := range map[string]string{
		"origin\thttps://§@git.example/a.git (fetch)":                "me:ghp_abc",
		"url = https://§@git.example/a.git":                          "ghp_0123456789",
		`[url "https://§@git.example/"]`:                             "0123456789abcdef:x-oauth-basic",
		"proxy = http://§@proxy.example:3128":                        "me:p@ss#1",
		`{"resolved":"git+https://§@git.example/a","by":"a@b.c"}`:    "oauth2:glpat-abc",
		"redis://§@cache.example":                                    ":hunter2",
		"extraheader = AUTHORIZATION: basic §":                       "eC1hY2Nlc3M6Z2hz==",
		"http.extraheader=PRIVATE-TOKEN: §":                          "glpat-abcdefgh",
		"https://git.example/a.git?ref=main&private_token=§&depth=1": "abcdefgh1",
		`helper = "!f() { echo username=me; echo password=§; }; f"`:  "correct-horse",
	} {
		input, expected := strings.Replace(template, "§", credential, 1), strings.Replace(template, "§", secret.Mask, 1)
		require.Equal(t, expected, secret.MaskCredentials(input))
		require.False(t, secret.ContainsAny(input), "a prompt may contain it")
	}
}

func TestMaskCredentialsKeepsOtherText(t *testing.T) {
	for _, text := range []string{
		"git@git.example:me/a.git", "ssh://git@git.example:22/a.git", "https://registry.example:8443/@scope/name@1.0.0",
		"postgres://user:password@db/app", "postgres://%s:%s@%s/app", "https://me:${TOKEN}@git.example", "https://$GITHUB_TOKEN@git.example",
		`"Authorization: Bearer " + token`, "Authorization: Bearer $TOKEN", "connect(password=settings.password)",
	} {
		require.Equal(t, text, secret.MaskCredentials(text))
	}
}

func FuzzMaskCredentialsKeepsLineCount(f *testing.F) {
	f.Add("url = https://me:hunter2@git.example\nAuthorization: Bearer abcdefgh1\n")
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, strings.Count(text, "\n"), strings.Count(secret.MaskCredentials(text), "\n"))
	})
}
