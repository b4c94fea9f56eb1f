package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/autoagent/autoagent"
)

const (
	// FileName is the config's default file name.
	FileName = "agent.yaml"
	// MaxFileBytes is the size of the largest config.
	MaxFileBytes = 1 << 20

	systemConfigDir = "/etc/autoagent"
	builtInName     = "built-in " + FileName
	pathVariable    = variablePrefix + "CONFIG"
)

// Options says where the settings come from, besides the AUTOAGENT_* variables.
type Options struct {
	// Path is the file to read. If it is empty, see [FindPath].
	Path string
	// Flags holds values by key, such as strategy or dataDir. They override every other source. An empty value is ignored.
	Flags map[string]string
	// Offline is for commands that use only the ledger: the variables and files that hold node, model and webhook URLs may be missing.
	Offline bool
	// NoModels is for commands that call no model: a live config may list none, and a model's URL may be missing.
	NoModels bool
	// MarketKinds lists the kinds of market that the program registers, in addition to the built-in ones.
	MarketKinds []MarketKind
	// AnyMarketKind is for commands that open no market: a kind that another program registers is accepted too.
	AnyMarketKind bool
	// Each value received from Reread makes [Watch] reload the config and the secret files, even if the config is unchanged.
	Reread <-chan struct{}
}

// fileState is the file's own content, before flags and variables override it.
type fileState struct {
	text []byte
	keys map[string]value
}

// Load reads and validates the settings. An invalid setting is an *Error.
func Load(opts Options) (*Config, error) {
	path, text, err := ReadFile(opts.Path)
	if err != nil {
		return nil, err
	}
	opts.Path = path
	return Parse(text, opts)
}

// ReadFile returns the path that [FindPath] resolves and the file's content, or the built-in config if there is no file.
func ReadFile(given string) (path string, text []byte, err error) {
	if path, err = FindPath(given); err != nil || path == "" {
		return "", []byte(autoagent.ShippedConfig), err
	}
	text, err = readFile(path)
	return path, text, err
}

// ExplicitPath returns the explicitly specified config path: given, or else AUTOAGENT_CONFIG. It is empty if neither is set.
func ExplicitPath(given string) string { return cmp.Or(given, os.Getenv(pathVariable)) }

// FindPath returns the absolute path of the config: the [ExplicitPath] one, or else the first agent.yaml in the working directory, the
// user's config directory and /etc/autoagent. It returns "" if there is none.
func FindPath(given string) (string, error) {
	given = ExplicitPath(given)
	if given != "" {
		return resolvePath(given, "")
	}
	directories := []string{"."}
	if dir, err := os.UserConfigDir(); err == nil {
		directories = append(directories, filepath.Join(dir, "autoagent"))
	}
	for _, directory := range append(directories, systemConfigDir) {
		path := filepath.Join(directory, FileName)
		// Skipping an unreadable system config would silently drop its limits. The working directory, however, is often unreadable after sudo -u.
		if _, err := os.Lstat(path); err == nil || directory == systemConfigDir && errors.Is(err, fs.ErrPermission) {
			return filepath.Abs(path)
		}
	}
	return "", nil
}

// readFile returns the bytes of a config or of a secret's file.
func readFile(path string) ([]byte, error) {
	at := Origin{File: path}
	file, err := os.Open(path)
	var text []byte
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
		err = cmp.Or(err, file.Close())
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return nil, at.errorf("cannot read the file (%v); check its path and its permissions", err)
	case len(text) > MaxFileBytes:
		return nil, at.errorf("the file is larger than 1 MB; check that it is the right one")
	}
	return text, nil
}

// toUTF8 decodes text according to its byte order mark, and strips the mark.
func toUTF8(text []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	return text, err
}

// Parse is [Load] with text as the content of the file at opts.Path.
func Parse(text []byte, opts Options) (*Config, error) {
	cfg := &Config{Source: opts.Path, origins: origins{}, file: fileState{text: text}}
	found, err := cfg.mergeSources(opts.Flags)
	if err != nil {
		return nil, err
	}
	if err := cfg.decode(found, opts); err != nil {
		return nil, err
	}
	if cfg.DataDir == "" {
		if cfg.DataDir, err = defaultDataDir(cfg.IsPractice()); err != nil {
			return nil, err
		}
	}
	cfg.collectWarnings()
	return cfg, nil
}

// Default returns the settings of an empty file, with no variable read and no DataDir.
func Default() *Config {
	cfg := &Config{origins: origins{}}
	if err := cfg.decode(nil, Options{}); err != nil {
		panic(fmt.Sprintf("config: a default is invalid: %v", err))
	}
	return cfg
}

func (c *Config) decoder() *decoder {
	return &decoder{dir: filepath.Dir(c.Source), origins: c.origins, marketKinds: c.marketKinds, anyMarketKind: c.anyMarketKind}
}

func (c *Config) decode(found map[string]value, opts Options) error {
	c.marketKinds, c.anyMarketKind = opts.MarketKinds, opts.AnyMarketKind
	if err := c.decoder().decodeFields(c, configFields, "", found); err != nil {
		return err
	}
	err := c.applyDerivedDefaults(opts)
	// A misspelt `practice` counts as a live market, which causes other errors, so report the kind too.
	for i, m := range c.Markets {
		if key := entryKey("markets", i) + ".kind"; err != nil && m.Settings.source.node == nil {
			if _, kindErr := c.decoder().parseMarketKind(key, textValue(string(m.Kind), c.origins[key])); kindErr != nil {
				return errors.Join(kindErr, err)
			}
		}
	}
	return err
}

// codec decodes YAML for viper into opaque values. Viper's own decoder converts numbers to float64, parses addresses as
// numbers, lower-cases the keys of extraBody and discards line numbers.
type codec struct {
	name string
	file *fileState
}

func (c codec) Decoder(string) (viper.Decoder, error) { return c, nil }

func (c codec) Decode(text []byte, settings map[string]any) error {
	text, err := toUTF8(text)
	if err != nil {
		return Origin{File: c.name}.errorf("%v; save the file as UTF-8", err)
	}
	c.file.keys, err = readKeys(text, c.name)
	for key, v := range c.file.keys {
		settings[key] = v
	}
	return err
}

// mergeSources returns each key's value from a flag, or else an environment variable, or else the file.
func (c *Config) mergeSources(flags map[string]string) (map[string]value, error) {
	layers := viper.NewWithOptions(viper.WithDecoderRegistry(codec{cmp.Or(c.Source, builtInName), &c.file}))
	layers.SetConfigType("yaml")
	if err := layers.ReadConfig(bytes.NewReader(c.file.text)); err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		f, known := lookupField(configFields, key)
		if !known {
			return nil, unknownKeyError(Origin{}, key, configFields)
		}
		if flags[key] != "" {
			flag := strings.ReplaceAll(strings.TrimPrefix(f.variableNames()[0], variablePrefix), "_", "-")
			layers.Set(f.key, textValue(flags[key], Origin{Override: "--" + strings.ToLower(flag)}))
		}
	}
	found := map[string]value{}
	for _, f := range configFields {
		variableNames := f.variableNames()
		layers.MustBindEnv(append([]string{f.key}, variableNames...)...)
		switch v := layers.Get(f.key).(type) {
		case value:
			found[f.key] = v
		case string:
			name := variableNames[slices.IndexFunc(variableNames, func(name string) bool { return os.Getenv(name) != "" })]
			found[f.key] = textValue(v, Origin{Override: name})
		}
	}
	return found, nil
}
