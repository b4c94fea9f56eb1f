package scanner

import (
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

const (
	reasonSecrets     = "secrets"
	reasonUnsupported = "unsupported"
)

// Screen refuses a prompt that this machine must not or cannot answer. It starts no process and costs nothing.
func Screen(prompt *market.Prompt) {
	switch {
	case prompt.Refusal != nil:
	case secret.ContainsAny(prompt.Text): // no model may receive it, and no answer that quotes it could be submitted
		prompt.Refusal = &market.Refusal{Reason: reasonSecrets, Detail: "its text holds one of the agent's secrets"}
	case prompt.Check != nil:
		if err := verifier.CheckRunnable(*prompt.Check); err != nil {
			prompt.Refusal = &market.Refusal{Reason: reasonUnsupported, Detail: err.Error()}
		}
	}
}
