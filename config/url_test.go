package config

import (
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

func TestDatabasePasswordReachesTheDriverOrIsRejectedWithTheFix(t *testing.T) {
	characters := []rune("é€")
	for character := ' '; character <= '~'; character++ {
		characters = append(characters, character)
	}
	for _, character := range characters {
		// A numeric prefix parses as a port, and one with an @ as a host.
		for _, prefix := range []string{"hunter", "5432", "", "x@hunter"} {
			password := prefix + string(character) + "zzTail"
			cfg, err := Parse(nil, Options{Flags: map[string]string{"database": "postgres://user:" + password + "@db:5432/ledger"}})
			if err != nil {
				require.ErrorContains(t, err, "percent-encode", password)
				require.NotRegexp(t, "hunter|zzTail", err.Error())
				encoded := "postgres://" + url.UserPassword("user", password).String() + "@db:5432/ledger"
				cfg, err = Parse(nil, Options{Flags: map[string]string{"database": encoded}})
				require.NoError(t, err, password)
			}
			driver, err := pgconn.ParseConfig(cfg.Database)
			require.NoError(t, err, password)
			require.Equal(t, []string{"db", "ledger", password}, []string{driver.Host, driver.Database, driver.Password})
			require.NotContains(t, effectiveJSON(t, cfg), "zzTail")
		}
	}
}

func TestUnencodedPasswordIsRejectedInEveryURL(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgresql://user:50%zzTail@db/ledger")
	for _, text := range []string{
		"databaseEnv: DATABASE_URL", "database: postgres://db/ledger?password=a#zzTail", "database: postgres://db/ledger?password=a%zzTail",
		"database: postgres://user:a #zzTail@db/ledger", "notify: {webhookUrl: 'https://user:a#zzTail@hooks.example'}",
		"notify: {webhookUrl: 'https://user:12#zzTail@hooks.example'}",
	} {
		_, err := Parse([]byte(text), Options{Path: testPath})
		require.ErrorContains(t, err, "percent-encode", text)
		require.NotContains(t, err.Error(), "zzTail")
	}
}

func TestValidDatabaseURLIsUnchanged(t *testing.T) {
	for _, raw := range []string{
		"postgres://postgres@/postgres?host=/run/postgresql", "postgres:///ledger", "postgres://db/ledger?user=me@corp.example",
		"postgres://user:a%23b@one:5432,two:5433/ledger?sslmode=require", "postgresql://user@[::1]:5432/a%40b",
	} {
		require.Equal(t, raw, mustParse(t, "database: '"+raw+"'").Database)
	}
}
