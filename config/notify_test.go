package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/secret"
)

const botSecret = "planted-Bot_Token-aaaaaaaaaaaaaaaaa"

func TestTelegramSettings(t *testing.T) {
	t.Setenv("BOT", "bot123456789:"+botSecret+"\n")
	for typed, chat := range map[string]string{"-1001234567890": "-1001234567890", `"@my_channel"`: "@my_channel", "my_channel": "@my_channel"} {
		cfg := mustParse(t, "notify: {telegramTokenEnv: BOT, telegramChatId: "+typed+"}")
		require.Equal(t, []string{"123456789:" + botSecret, chat}, []string{cfg.Notify.TelegramToken, cfg.Notify.TelegramChatID})
		require.NotContains(t, effectiveJSON(t, cfg), botSecret)
	}
	require.True(t, secret.ContainsAny(botSecret))
}

func TestNotifyErrorsHaveFixAndNoSecret(t *testing.T) {
	t.Setenv("NO_COLON", botSecret)
	for text, fix := range map[string]string{
		"telegramChatId: 5":                                   "needs a bot's token",
		"telegramTokenEnv: NO_COLON":                          "add notify.telegramChatId",
		"telegramTokenEnv: NO_COLON, telegramChatId: 5":       "as BotFather gave it",
		"telegramTokenEnv: UNSET_BOT, telegramChatId: 5":      "UNSET_BOT is not set",
		"telegramToken: '1234567:" + botSecret + "'":          "a secret does not belong in this file",
		"telegramTokenFile: '1234567:" + botSecret + "'":      "looks like the secret itself",
		"telegramChatId: '1234567:" + botSecret + "'":         "not a Telegram chat",
		"slackUrlFile: 'https://x.example/" + botSecret + "'": "looks like the secret itself",
		"mute: [daily]": "goal_ended, daily_summary",
	} {
		_, err := Parse([]byte("notify: {"+text+"}"), Options{Path: testPath})
		require.ErrorContains(t, err, fix, text)
		require.NotContains(t, err.Error(), botSecret)
	}
}

func TestSecretsFromSystemdCredentials(t *testing.T) {
	const text = "notify:\n  slackUrlFile: ${CREDENTIALS_DIRECTORY}/slack\nmodels:\n" +
		"- name: m\n  provider: openrouter\n  apiKeyFile: $CREDENTIALS_DIRECTORY/key\n"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "slack"), []byte("https://hooks.example/x\n"), 0o440))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte("the-models-key\n"), 0o400))
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	cfg := mustParse(t, text)
	key, err := cfg.Models[0].APIKey()
	require.NoError(t, err)
	require.Equal(t, []string{"the-models-key", "https://hooks.example/x"}, []string{key, cfg.Notify.SlackURL})
	require.Contains(t, cfg.SecretFiles(), filepath.Join(dir, "key"))

	t.Setenv("CREDENTIALS_DIRECTORY", "")
	cfg, err = Parse([]byte(text), Options{Path: testPath, Offline: true})
	require.NoError(t, err)
	require.Equal(t, filepath.Join(filepath.Dir(testPath), "credentials", "key"), cfg.Models[0].APIKeyFile)
}
