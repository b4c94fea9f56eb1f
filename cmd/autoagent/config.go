package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/practice"
	"github.com/autoagent/autoagent/internal/safefile"
	"github.com/autoagent/autoagent/internal/starlark"
)

func init() {
	registerCommands("config", newConfigCheckCommand, newConfigSetCommand, newConfigSchemaCommand)
}

func newConfigCheckCommand(a *app) *cobra.Command {
	var strategy, listen string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the config, its packs and its script, and print the effective settings",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := config.Load(a.getServiceOptions(map[string]string{"strategy": strategy, "listen": listen}))
			if err != nil {
				return err
			}
			if err := a.validateReferencedFiles(cfg); err != nil {
				return err
			}
			a.printConfigSummary(cfg)
			for _, warning := range cfg.Warnings {
				a.printStderr("warning: %s", format.SanitizeText(warning))
			}
			return a.printSettings(cfg)
		},
	}
	cmd.Flags().StringVar(&strategy, "strategy", "", "check as if the service had this `strategy`")
	cmd.Flags().StringVar(&listen, "listen", "", "check as if the service had this `address`")
	return cmd
}

func (a *app) printSettings(cfg *config.Config) error {
	if a.json {
		object, err := cfg.JSON()
		if err != nil {
			return err
		}
		return a.printJSON(object)
	}
	text, err := cfg.YAML()
	if err == nil {
		a.printf("%s", format.SanitizeText(text))
	}
	return err
}

// validateReferencedFiles validates the packs and the script, which config.Load does not parse.
func (a *app) validateReferencedFiles(cfg *config.Config) error {
	if err := practice.ValidateConfig(cfg); err != nil {
		return newUsageError("%w", err)
	}
	if cfg.Strategy == config.CustomStrategy && cfg.Custom.Script == "" {
		return &config.Error{Origin: cfg.Origin("strategy"), Message: "the CUSTOM strategy needs a script; set custom.script to a Starlark file"}
	}
	if cfg.Custom.Script != "" {
		if _, err := starlark.Open(cfg.Custom.Script, a.newWarningLogger()); err != nil {
			return newUsageError("%w", err)
		}
	}
	return nil
}

func newConfigSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema with which editors complete and check agent.yaml",
		Example: "  autoagent config schema > " + config.SchemaFileName,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.GenerateSchema()
			if err == nil {
				_, err = a.stdout.Write(schema)
			}
			return err
		},
	}
}

// writeSchema writes the JSON Schema next to configPath, where the first line of a new config references it.
func writeSchema(configPath string) error {
	schema, err := config.GenerateSchema()
	if err != nil {
		return err
	}
	path := filepath.Join(filepath.Dir(configPath), config.SchemaFileName)
	err = safefile.Create(path, schema, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return safefile.Replace(path, schema)
	}
	return err
}

var negativeNumberFlagPattern = regexp.MustCompile(`shorthand flag: '[\d$.]'`)

func newConfigSetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set KEY VALUE [KEY VALUE]...",
		Short: "Change settings in the file, keeping its comments",
		Long: `Change settings in the file, keeping its comments and layout. The file is written only if the
result is valid. A running agent reloads the file, as after any edit.`,
		Example: `  autoagent config set maxCostPerDayUsd 5
  autoagent config set categories CODE,DATA run.tier medium
  autoagent config set 'models[0].maxOutputTokens' 2000`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args)%2 != 0 {
				return newUsageError("give each KEY one VALUE, in quotes if it has spaces")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			var changes []config.Change
			for i := 0; i < len(args); i += 2 {
				changes = append(changes, config.Change{Key: args[i], Value: args[i+1]})
			}
			return a.setConfig(changes)
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if negativeNumberFlagPattern.MatchString(err.Error()) {
			return errors.New("no limit can be negative; write the value without the minus sign, or put -- before a negative chat ID")
		}
		return err
	})
	return cmd
}

func (a *app) setConfig(changes []config.Change) error {
	edit, err := a.prepareConfigEdit(changes...)
	if err == nil {
		err = a.validateReferencedFiles(edit.result)
	}
	if err != nil {
		return fmt.Errorf("%w (the file is unchanged)", err)
	}
	if err := edit.save(); err != nil {
		return err
	}
	var keys []string
	for _, change := range changes {
		keys = append(keys, change.Key)
		if override := edit.result.Origin(change.Key).Override; override != "" {
			a.printStderr("warning: %s overrides %s, so the change has no effect while that is set", override, change.Key)
		}
	}
	return a.printResult(map[string]any{"config": edit.result.Source, "changed": keys}, "Saved %s.", edit.result.Source)
}

// configEdit is a validated config text that has not been saved.
type configEdit struct {
	text   []byte
	result *config.Config
	isNew  bool
}

// prepareConfigEdit applies changes in memory. With no config file, it edits the built-in config, to be saved in the working directory.
func (a *app) prepareConfigEdit(changes ...config.Change) (edit configEdit, err error) {
	path, text, err := config.ReadFile(a.configPath)
	if err != nil {
		return edit, err
	}
	edit.isNew = path == ""
	opts := a.getConfigOptions(nil)
	opts.Offline = true
	if opts.Path, err = filepath.Abs(cmp.Or(path, config.FileName)); err != nil {
		return edit, err
	}
	if edit.text, err = config.Rewrite(text, opts.Path, changes...); err != nil {
		return edit, err
	}
	edit.result, err = config.Parse(edit.text, opts)
	return edit, err
}

func (e configEdit) save() error {
	if e.isNew {
		if err := safefile.Create(e.result.Source, e.text, 0o600); err != nil { // a URL in it may be a secret
			return err
		}
		return writeSchema(e.result.Source)
	}
	return safefile.Replace(e.result.Source, e.text)
}
