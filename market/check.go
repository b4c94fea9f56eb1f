package market

import "encoding/json"

// CheckKind names a way to test an answer.
type CheckKind string

// The kinds of check that the verifier package runs.
const (
	CheckExact      CheckKind = "exact"
	CheckNumber     CheckKind = "number"
	CheckPython     CheckKind = "python"
	CheckJSONSchema CheckKind = "jsonschema"
	CheckSQL        CheckKind = "sql"
	CheckCommand    CheckKind = "command"
)

// Check tests an answer. It comes from a requester, so all of it is untrusted.
type Check struct {
	Kind CheckKind `json:"kind"`
	// Pattern, if set, narrows the answer to this regular expression's first group. No match is a fail.
	Pattern string `json:"pattern,omitempty"`
	// Expected is the correct text (exact), the correct number (number) or a query that returns the correct rows (sql).
	Expected string `json:"expected,omitempty"`

	// Before and After are the Python source around the answer's code.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`

	// Schema is the JSON Schema that the answer must satisfy.
	Schema json.RawMessage `json:"schema,omitempty"`

	// Setup is the SQL that builds the database which the answer queries.
	Setup string `json:"setup,omitempty"`
	// Ordered makes the row order significant.
	Ordered bool `json:"ordered,omitempty"`

	// Files, by relative path, are the workspace that Command runs in, with the answer's files merged in.
	Files map[string]string `json:"files,omitempty"`
	// Protected lists the Files that an answer may not replace, such as the tests.
	Protected []string `json:"protected,omitempty"`
	// Command is a shell command that must exit 0.
	Command string `json:"command,omitempty"`
}
