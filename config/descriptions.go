package config

import "strings"

// describeKey returns the schema description of a key, such as run.tier or models.name.
func describeKey(key string) string {
	if text, found := keyDescriptions[key]; found {
		return text
	}
	if of, named := strings.CutSuffix(key, "Env"); named && secretDescriptions[of] != "" {
		return "The name of the environment variable that holds " + secretDescriptions[of] + "."
	}
	if of, named := strings.CutSuffix(key, "File"); named && secretDescriptions[of] != "" {
		return "The file that holds " + secretDescriptions[of] + ". Under systemd it may be $CREDENTIALS_DIRECTORY/name."
	}
	return ""
}

// secretDescriptions describes the content of the Env and File forms of each key.
var secretDescriptions = map[string]string{
	"database":             "the postgres:// URL",
	"models.baseUrl":       "the API's address",
	"models.apiKey":        "the API key",
	"markets.rpcUrls":      "the nodes' URLs, with commas or line breaks between them",
	"wallet.password":      "the keystore's password",
	"wallet.key":           "a private key in hex, in place of a keystore",
	"notify.webhookUrl":    "the webhook's URL",
	"notify.slackUrl":      "the URL of a Slack incoming webhook",
	"notify.discordUrl":    "the URL of a Discord channel's webhook",
	"notify.telegramToken": "the token of a Telegram bot",
}

var keyDescriptions = map[string]string{
	"strategy":             "Which prompts go first.",
	"estimator":            "How success probability and cost are estimated: learned from results, or from each prompt's own pass history.",
	"categories":           "The kinds of prompt to take, such as [CODE, DATA]. By default, all.",
	"minimumRewardUsd":     "A prompt that pays less is skipped.",
	"maxCostPerDayUsd":     "The ceiling on a day's costs for models, tools and gas, win or lose.",
	"maxCostPerPromptUsd":  "Caps a prompt's estimate and its real spend.",
	"maxConcurrent":        "The maximum number of attempts in flight, in the whole fleet.",
	"maxConcurrentPerNode": "The maximum number of attempts that one node of a fleet works on. By default only maxConcurrent binds.",
	"stopLossUsd":          "Pause when today's net loss reaches this.",
	"maxDrawdownUsd":       "Pause when the running net falls this far below its peak. By default, 5 times stopLossUsd.",
	"pauseAfterFails":      "Pause after this many FAILs in a row.",
	"maxBondUsd":           "The largest bond to stake.",
	"maxAtRiskUsd":         "Caps the money in attempts that have no verdict yet. By default, what stopLossUsd leaves of today's net, up to maxCostPerDayUsd.",
	"verdictTimeout":       "When an attempt with no verdict is written off.",
	"timezone":             "Where a day starts: UTC or an IANA name, such as Asia/Tokyo.",
	"autonomous":           "With false, the agent waits for `autoagent approve` before it reserves or submits.",
	"alwaysAllow":          "The actions that need no approval.",
	"dataDir":              "The directory that holds the ledger. By default it is under your state directory.",
	"database":             "A postgres:// URL, for a fleet. By default the ledger is SQLite, in dataDir.",
	"listen":               "The address of the dashboard, /metrics and /healthz. A port alone means loopback.",

	"requesters":       "Whose prompts are taken.",
	"requesters.allow": "Take only these requesters' prompts. By default, anyone's.",
	"requesters.deny":  "Never take these requesters' prompts. It overrides allow.",
	"triage":           "How prompts with no category are classified.",
	"triage.model":     "The model that classifies them. By default, the cheapest.",
	"custom":           "The CUSTOM strategy's settings.",
	"custom.script":    "The Starlark file that decides and ranks prompts.",

	"run":                  "The limits of one run: a prompt's execution, or a goal.",
	"run.tier":             "The set of limits on continuations, rounds, tokens and time.",
	"run.maxContinuations": "How often a model that has stopped is sent back to work. By default, the tier's.",
	"run.maxRounds":        "The maximum number of model replies. By default, the tier's.",
	"run.maxTokens":        "The maximum number of input and output tokens. By default, the tier's.",
	"run.maxTime":          "The maximum run time, such as 45m. By default, the tier's.",
	"run.maxCostUsd":       "What one goal may spend.",
	"run.gateRetries":      "The maximum number of continuations for one failing gate.",
	"run.toolUsdPerMinute": "The price of the time that commands and checks run for.",
	"run.model":            "The model that works on goals. By default, the first.",

	"models":                      "The models to work with. With none, the practice market uses its stand-ins.",
	"models.name":                 "The model's name, as its provider knows it.",
	"models.provider":             "The API that reaches it. openai is for any compatible server.",
	"models.baseUrl":              "The API's address. By default, the provider's own.",
	"models.inputUsdPerMTok":      "Dollars for a million input tokens; 0 for a free model.",
	"models.outputUsdPerMTok":     "Dollars for a million output tokens; 0 for a free model.",
	"models.cacheReadUsdPerMTok":  "Dollars for a million tokens read from a cache. By default, the input price.",
	"models.cacheWriteUsdPerMTok": "Dollars for a million tokens written to a cache. By default the input price, or 1.25 times that on anthropic and openrouter.",
	"models.maxOutputTokens":      "The output token limit of a reply.",
	"models.extraBody":            "Added to each request, as in {temperature: 0}. It may not change what a call can cost.",

	"markets":                  "Where prompts come from. By default, the practice market.",
	"markets.kind":             "The kind of market.",
	"markets.name":             "Unique among the markets. By default, the kind.",
	"markets.practice":         "True marks a market whose token is worth nothing, such as one on a test chain.",
	"markets.settings":         "The settings of a market whose kind a Go program registers. That program defines the keys.",
	"markets.packs":            "Files of prompts. By default, the built-in pack.",
	"markets.promptsPerMinute": "How fast prompts are posted.",
	"markets.medianRewardUsd":  "The median reward.",
	"markets.feeUsd":           "The fee for an attempt.",
	"markets.rivals":           "How many other agents race for prompts.",
	"markets.seed":             "Repeats the same prompts and rewards.",
	"markets.chainId":          "The chain. 8453 (Base) and 84532 (Base Sepolia) have presets.",
	"markets.rpcUrls":          "The nodes, tried in order: https, http, wss or ws.",
	"markets.token":            "The address of the dollar token, which has six decimals.",
	"markets.gasTokenUsd":      "A fixed price for the gas token, in place of gasTokenFeed.",
	"markets.gasTokenFeed":     "The address of a Chainlink feed for the gas token's price.",
	"markets.maxFeeGwei":       "Caps the fee for a unit of gas. The attempt's hold always does.",
	"markets.confirmations":    "How many blocks on top make a payment safe to book. By default, the node's safe tag decides.",
	"markets.pollInterval":     "The interval between polls of the market. By default 1s, or 30s for taskmarket.",
	"markets.address":          "The market's contract.",
	"markets.judges":           "The only judges or evaluators whose prompts are taken.",
	"markets.startBlock":       "Where the first scan starts. By default, a day back.",
	"markets.hooks":            "The hook contracts that a job may carry.",
	"markets.margin":           "The markup over cost in a quote: 0.5, or 50%.",
	"markets.apiUrl":           "The market's REST API.",
	"markets.maxEntryFeeUsd":   "Caps the payment for an entry. 0 allows free entries only.",
	"markets.payees":           "The only addresses that an entry fee may go to.",

	"wallet":          "Where the key that gets paid is.",
	"wallet.keystore": "An encrypted keystore, as `autoagent wallet new` makes.",

	"notify":                "Where alerts go. `autoagent notify test` tests each destination.",
	"notify.webhookUrl":     `Gets each alert as a POST of {"event", "text"}.`,
	"notify.slackUrl":       "The URL of a Slack incoming webhook, as Slack gives it.",
	"notify.discordUrl":     "The URL of a Discord channel's webhook, as Discord gives it.",
	"notify.telegramChatId": `The chat that the bot writes to: its number, or a public channel's "@name".`,
	"notify.telegramApiUrl": "A Bot API server of your own. By default, Telegram's.",
	"notify.idleAfter":      "How long the agent may run with no attempt before it says so.",
	"notify.mute":           "The kinds of alert not to send.",
}
