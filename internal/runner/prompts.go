package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

// The system prompts are billed on every call, so they are short. They must contain no secret.
const (
	answerSystemPrompt = "Do the task. Reply with only the answer, in the form asked for. Never claim an action that you did not take."

	toolSystemPrompt = "You work on the files of one folder, using tools. Commands run in a sandbox: only the folder is kept, so use /tmp for scratch files. " +
		"The checks run by themselves after each change, and you are told the result. Fix causes: never weaken or skip a test. " +
		"Make independent tool calls together. When the work is complete, reply in a few lines and call no tool. " +
		"Never claim an action that you did not take."
)

const (
	// maxQuotedBytes caps the file contents in the first message, which save the rounds needed to read them.
	maxQuotedBytes = 24 << 10
	// maxInitialListEntries caps the workspace listing in the first message.
	maxInitialListEntries = 100
)

// buildPromptMessages returns the system prompt and first message for prompt. The message starts with prompt.Text.
func buildPromptMessages(prompt *market.Prompt) (system, text string) {
	if !hasWorkspaceFiles(prompt) {
		return answerSystemPrompt, prompt.Text
	}
	check := prompt.Check
	quoted, remainingBytes := map[string]string{}, maxQuotedBytes
	var others []string
	for _, name := range slices.Sorted(maps.Keys(check.Files)) {
		if body := check.Files[name]; strings.Contains(prompt.Text, strings.TrimSpace(body)) || len(body) > remainingBytes {
			others = append(others, name)
		} else {
			quoted[name], remainingBytes = body, remainingBytes-len(body)
		}
	}
	return toolSystemPrompt, joinParagraphs(
		prompt.Text,
		"The check is this command: "+check.Command,
		addLabel("These files may not change: ", strings.Join(check.Protected, ", ")),
		addLabel("The folder has these files:\n\n", strings.TrimSpace(verifier.EncodeFiles(quoted))),
		addLabel("You can also read: ", strings.Join(others, ", ")),
	)
}

// buildGoalMessage returns the first message of a goal's conversation.
func buildGoalMessage(goal *Goal, listing string) string {
	var role string
	switch {
	case goal.Files != nil:
		role = "You are one of several workers. You can write only these, and only with the file tools: " + strings.Join(goal.Files, ", ") +
			". Your last reply is your report to the lead, who checks the whole."
	case goal.Workers > 0:
		role = fmt.Sprintf("You are the lead. Split the work among up to %d workers with start_workers, then check the whole.", goal.Workers)
	}
	text := goal.Text
	if text == "" {
		text = "Make the checks pass."
	}
	return joinParagraphs(
		text,
		role,
		addLabel("The checks are these commands:\n", strings.Join(goal.Gates, "\n")),
		addLabel("The folder has:\n", listing),
	)
}

// getRetryInstruction returns the last paragraph of a continuation.
func (r *run) getRetryInstruction() string {
	if len(r.tools) == 0 {
		return "Reply with the whole corrected answer, in the form asked for."
	}
	return "The work is not complete. Find the cause and fix it."
}

func addLabel(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

func joinParagraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
