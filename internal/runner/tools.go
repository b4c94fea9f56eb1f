package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/runner/record"
	"github.com/autoagent/autoagent/internal/runner/workspace"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	maxReadBytes   = 24 << 10
	maxListEntries = 400
)

// tool is a function that a model can call.
type tool struct {
	llm.Tool
	// invoke reports the model's mistakes in the result. An error interrupts the run.
	invoke func(r *run, ctx context.Context, arguments string) (record.Tool, error)
}

// newTool returns a tool whose arguments decode into A. properties is the body of its JSON Schema's "properties" object.
func newTool[A any](name, description, properties string, required []string, use func(*run, context.Context, A) (record.Tool, error)) tool {
	names, _ := json.Marshal(append([]string{}, required...)) // strings always encode
	schema := fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s}`, properties, names)
	return tool{
		Tool: llm.Tool{Name: name, Description: description, Schema: json.RawMessage(schema)},
		invoke: func(r *run, ctx context.Context, arguments string) (record.Tool, error) {
			data := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
			var args A
			var fields map[string]*json.RawMessage
			if err := cmp.Or(json.Unmarshal(data, &fields), json.Unmarshal(data, &args)); err != nil {
				return newFailedToolResult("", fmt.Errorf("the arguments do not match the tool's schema: %w", err))
			}
			// A missing "content" must not empty a file.
			for _, name := range required {
				if fields[name] == nil {
					return newFailedToolResult("", fmt.Errorf("the argument %q is missing", name))
				}
			}
			return use(r, ctx, args)
		},
	}
}

// newFailedToolResult returns the result of a tool call that failed without side effects.
func newFailedToolResult(subject string, cause error) (record.Tool, error) {
	return record.Tool{Subject: subject, Output: redactAndTruncate(cause.Error(), maxOutputBytes), Failed: true}, nil
}

const pathProperty = `"path":{"type":"string"}`

func newFileTools() []tool {
	return []tool{
		newTool("list_files", "List the files under a directory.", pathProperty, nil, (*run).listFiles),
		newTool("read_file", "Read a text file, or some of its lines.",
			pathProperty+`,"start_line":{"type":"integer"},"end_line":{"type":"integer"}`, []string{"path"}, (*run).readFile),
		newTool("write_file", "Create a file, or replace all of it.",
			pathProperty+`,"content":{"type":"string"}`, []string{"path", "content"}, (*run).writeFile),
		newTool("edit_file", "Replace exact text in a file. It must occur once, unless replace_all is set.",
			pathProperty+`,"old_text":{"type":"string"},"new_text":{"type":"string"},"replace_all":{"type":"boolean"}`,
			[]string{"path", "old_text", "new_text"}, (*run).editFile),
		newTool("update_todos", "Replace your to-do list, which the operator watches. Use it for work of several steps.",
			`"todos":{"type":"array","items":{"type":"object","properties":{"text":{"type":"string"},"done":{"type":"boolean"}},"required":["text","done"]}}`,
			[]string{"todos"}, (*run).updateTodos),
	}
}

func newPromptTools() []tool { return append(newFileTools(), newOfflineCommandTool()) }

func (r *run) invokeTool(ctx context.Context, call llm.ToolCall) error {
	result := record.Tool{Output: "there is no such tool", Failed: true}
	if i := slices.IndexFunc(r.tools, func(t tool) bool { return t.Name == call.Name }); i >= 0 {
		var err error
		result, err = r.tools[i].invoke(r, ctx, call.Arguments)
		if err != nil {
			return err
		}
	}
	result.Name, result.Changes = call.Name, r.sanitizeChanges(result.Changes)
	return r.appendEvent(ctx, record.Event{Tool: &result})
}

// sanitizeChanges masks a goal's diffs and drops the file contents. Only a temporary workspace is rebuilt from its record.
func (r *run) sanitizeChanges(changes []workspace.Change) []workspace.Change {
	if r.mode.inOperatorWorkspace {
		for i := range changes {
			changes[i].Diff, changes[i].Content = secret.MaskCredentials(changes[i].Diff), nil
		}
	}
	return changes
}

// maskCredentials masks the credentials in a goal's tool output. A prompt's files are public, and the model may need them verbatim.
func (r *run) maskCredentials(text string) string {
	if !r.mode.inOperatorWorkspace {
		return text
	}
	return secret.MaskCredentials(text)
}

func (r *run) listFiles(_ context.Context, args struct{ Path string }) (record.Tool, error) {
	listing, err := r.workspace.List(args.Path, maxListEntries)
	if err != nil {
		return newFailedToolResult(args.Path, err)
	}
	return record.Tool{Subject: cmp.Or(args.Path, "."), Output: cmp.Or(listing, "(empty)")}, nil
}

type readArguments struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
}

func (r *run) readFile(_ context.Context, args readArguments) (record.Tool, error) {
	text, err := r.workspace.Read(args.Path)
	if err != nil {
		return newFailedToolResult(args.Path, err)
	}
	var page strings.Builder
	lineNumber := 0
	for line := range strings.Lines(r.maskCredentials(secret.Redact(text))) {
		lineNumber++
		if lineNumber < args.StartLine || args.EndLine > 0 && lineNumber > args.EndLine {
			continue
		}
		if page.Len() > 0 && page.Len()+len(line) > maxReadBytes {
			fmt.Fprintf(&page, "[truncated: continue from start_line %d]", lineNumber)
			break
		}
		if len(line) > maxReadBytes {
			line = redactAndTruncate(line, maxReadBytes)
		}
		page.WriteString(line)
	}
	return record.Tool{Subject: args.Path, Output: cmp.Or(page.String(), fmt.Sprintf("(nothing: the file has %d lines)", lineNumber))}, nil
}

func (r *run) writeFile(ctx context.Context, args struct{ Path, Content string }) (record.Tool, error) {
	return r.applyEdit(ctx, args.Path, func() (workspace.Edit, error) {
		// The model read a mask instead of the secret, and would write the mask back.
		text, _ := r.workspace.Read(args.Path) // PlanWrite reports the error
		if secret.ContainsAny(text) || strings.Contains(args.Content, secret.Mask) && r.maskCredentials(text) != text {
			return workspace.Edit{}, errors.New("the file contains a secret that write_file would overwrite: use edit_file")
		}
		return r.workspace.PlanWrite(args.Path, args.Content)
	})
}

type editArguments struct {
	Path       string `json:"path"`
	OldText    string `json:"old_text"`
	NewText    string `json:"new_text"`
	ReplaceAll bool   `json:"replace_all"`
}

func (r *run) editFile(ctx context.Context, args editArguments) (record.Tool, error) {
	return r.applyEdit(ctx, args.Path, func() (workspace.Edit, error) {
		return r.workspace.PlanReplace(args.Path, args.OldText, args.NewText, args.ReplaceAll)
	})
}

// applyEdit plans a file change, obtains approval for it, and applies it.
func (r *run) applyEdit(ctx context.Context, name string, plan func() (workspace.Edit, error)) (record.Tool, error) {
	newSavedResult := func(change workspace.Change) (record.Tool, error) {
		return record.Tool{Subject: change.Path, Output: "saved", Changes: []workspace.Change{change}}, nil
	}
	if previous := r.state.Conversation.Approval; previous != nil && previous.Allowed {
		if text, err := r.workspace.Read(name); err == nil && hashText(text) == previous.Digest {
			return newSavedResult(workspace.Change{Path: previous.Subject, Diff: previous.Detail}) // applied by a process that exited before recording it
		}
	}
	edit, err := plan()
	if err != nil {
		return newFailedToolResult(name, err)
	}
	if !edit.HasChanges() {
		return record.Tool{Subject: edit.Path, Output: "the file already has this content"}, nil
	}
	approval := record.Approval{Kind: config.Edit, Subject: edit.Path, Detail: edit.Diff, Digest: hashText(*edit.Content)}
	if err := r.resolveApproval(ctx, &approval, false); err != nil {
		return record.Tool{}, err
	}
	if !approval.Allowed {
		return newDeniedToolResult(approval)
	}
	if err := r.workspace.Apply(edit); r.mode.returnsMachineFaults && isMachineFault(err) {
		return record.Tool{}, err
	} else if err != nil {
		return newFailedToolResult(name, err)
	}
	return newSavedResult(edit.Change)
}

func hashText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (r *run) updateTodos(_ context.Context, args struct{ Todos []record.Todo }) (record.Tool, error) {
	return record.Tool{Output: "noted", Todos: args.Todos}, nil
}
