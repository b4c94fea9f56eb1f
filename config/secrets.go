package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/internal/secret"
)

// ReadSecret reads a secret from variable or file, and registers it for redaction. It returns "" if both are empty.
// description identifies the secret in the *Error.
func ReadSecret(description, variable, file string) (string, error) {
	text, err := readSource(variable, file)
	if err != nil {
		return "", Origin{}.errorf("%s: %v", description, err)
	}
	secret.Register(text)
	return text, nil
}

func readSource(variable, file string) (string, error) {
	switch {
	case variable != "":
		if text := strings.TrimSpace(os.Getenv(variable)); text != "" {
			return text, nil
		}
		return "", fmt.Errorf("the variable %s is not set; export it where autoagent starts", variable)
	case file != "":
		raw, err := readFile(file)
		if err == nil {
			raw, err = toUTF8(raw)
		}
		if text := strings.TrimSpace(string(raw)); err != nil || text != "" {
			return text, err
		}
		return "", fmt.Errorf("%s is empty; save the secret in it", file)
	}
	return "", nil
}

// forEachField calls callback for every key of the config and of its entries. owner points to the struct that contains the field.
func (c *Config) forEachField(callback func(owner any, f field, key string)) {
	for _, f := range configFields {
		switch f.key {
		case "models":
			for i := range c.Models {
				for _, own := range modelFields {
					callback(&c.Models[i], own, joinKey(entryKey(f.key, i), own.key))
				}
			}
		case "markets":
			for i := range c.Markets {
				for _, own := range marketFields {
					if own.appliesTo(c.Markets[i].Kind) {
						callback(&c.Markets[i], own, joinKey(entryKey(f.key, i), own.key))
					}
				}
			}
		default:
			callback(c, f, f.key)
		}
	}
}

// readURLs fills in each URL that is kept in a variable or a file.
func (c *Config) readURLs(opts Options) error {
	var first error
	names := map[string]string{}
	c.forEachField(func(owner any, f field, key string) {
		if f.rule == isVariable || f.rule == isSecretFile {
			names[key] = f.valueIn(owner).String()
		}
	})
	c.forEachField(func(owner any, f field, key string) {
		variable, file := names[key+"Env"], names[key+"File"]
		if first != nil || variable+file == "" {
			return
		}
		first = c.checkMutuallyExclusive(key, key+"Env", key+"File")
		if first != nil {
			return
		}
		at := cmp.Or(c.origins[key+"Env"], c.origins[key+"File"])
		_, ofModel := owner.(*Model)
		switch text, err := readSource(variable, file); {
		case err == nil:
			first = c.decoder().set(f.valueIn(owner), f, key, textValue(text, at))
		case ofModel && opts.NoModels:
		case !opts.Offline || f.rule == isPostgres:
			first = at.errorf("%s: %v", key, err)
		}
	})
	return first
}

// SecretFiles lists the files that hold a secret, so that a sandbox can hide them.
// The config is among them, since a URL in it may have a key.
func (c *Config) SecretFiles() []string {
	files := []string{c.Source}
	c.forEachField(func(owner any, f field, _ string) {
		if f.rule == isSecretFile {
			files = append(files, f.valueIn(owner).String())
		}
	})
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return file == "" })
}
