package config

import (
	"fmt"
	"net"
	"net/url"
)

// collectWarnings records the settings that are valid but probably unintended.
func (c *Config) collectWarnings() {
	add := func(format string, args ...any) { c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...)) }
	if host, _, _ := net.SplitHostPort(c.Listen); !isLoopback(host) {
		add("listen is %s, which other machines can reach", c.Listen)
	}
	for _, m := range c.Models {
		if u, err := url.Parse(m.BaseURL); err == nil && u.Scheme == "http" && !isLoopback(u.Hostname()) && m.APIKeyEnv+m.APIKeyFile != "" {
			add("the key of %s goes to %s unencrypted; use https", m.Name, u.Host)
		}
	}
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
