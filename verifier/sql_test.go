package verifier_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/verifier"
)

const (
	sales = `PRAGMA foreign_keys = OFF; BEGIN;
		CREATE TABLE sales (name TEXT, amount REAL, day DATE);
		INSERT INTO sales VALUES ('a', 0.1, '2026-01-02'), ('a', 0.2, '2026-01-01'), ('b;--', 2, NULL); COMMIT;`
	infiniteCTE = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
)

func newSQLCheck(expected string) market.Check {
	return market.Check{Kind: market.CheckSQL, Setup: sales, Expected: expected}
}

func TestSQLComparesRows(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, newSQLCheck("SELECT name, sum(amount) FROM sales GROUP BY name;"), map[string]string{
		wrapInFence("sql", "-- totals\nselect name AS n, total(amount) from sales group by 1 order by 1 desc; -- done"): passes,
		"VALUES ('a', 0.3), ('b;--', 2)":             passes,
		"VALUES ('a', 0.3), ('b;--', '2')":           "Rows that are missing (1):\n  ('b;--', 2)",
		"VALUES ('a', 0.3), ('a', 0.3), ('b;--', 2)": "gives 3 rows, and should give 2",
		"SELECT name FROM sales":                     "1 columns, and should give 2",
		"SELECT price FROM sales":                    "no such column: price",
		"SELECT 1; SELECT 2":                         "more than one statement",
		"Sure! Use GROUP BY.":                        `starts with "Sure"`,
	})
}

func TestSQLOrderAndDates(t *testing.T) {
	t.Parallel()
	check := newSQLCheck("SELECT day FROM sales ORDER BY day DESC")
	check.Ordered = true
	requireVerdicts(t, check, map[string]string{
		"SELECT date(day) FROM sales ORDER BY 1 DESC": passes,
		"SELECT day FROM sales ORDER BY day":          "not their order",
	})
}

func TestSQLWithoutExpectedOnlyHasToRun(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, newSQLCheck(""), map[string]string{
		"SELECT * FROM sales WHERE 0":                 passes,
		"SELECT value FROM json_each('[1]')":          passes,
		"SELECT name FROM pragma_table_info('sales')": passes,
		"SELECT * FROM nowhere":                       "no such table",
		"":                                            "no statement",
		"DELETE FROM sales":                           "not with SELECT",
		"WITH x AS (SELECT 1) DELETE FROM sales":      "not authorized",
		"SELECT load_extension('nothing')":            "not authorized",
		infiniteCTE + "SELECT i FROM n":               "more than 100000 rows",
		"SELECT length(zeroblob(3e8) || 'x')":         "out of memory",
	})
}

func TestSQLThatNeverEndsIsStopped(t *testing.T) {
	t.Parallel()
	requireVerdicts(t, newSQLCheck(""), map[string]string{infiniteCTE + "SELECT count(*) FROM n": "more than 10s"})
}

func TestSQLSetupCannotAccessFiles(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "made.db")
	for _, setup := range []string{"ATTACH '%s' AS f; CREATE TABLE f.t (x)", "VACUUM INTO '%s'", "PRAGMA temp_store = FILE -- %s"} {
		_, err := verifier.Verify(t.Context(), market.Check{Kind: market.CheckSQL, Setup: fmt.Sprintf(setup, file)}, "SELECT 1")
		require.ErrorIs(t, err, verifier.ErrInvalid)
		require.ErrorContains(t, err, "authoriz")
		require.NoFileExists(t, file)
	}
}

func TestBrokenSQLCheckReturnsErrInvalid(t *testing.T) {
	t.Parallel()
	_, err := verifier.Verify(t.Context(), newSQLCheck("SELECT price FROM sales"), "SELECT 1")
	require.ErrorIs(t, err, verifier.ErrInvalid)
	require.ErrorContains(t, err, `"expected" fails`)
}

func BenchmarkSQL(b *testing.B) {
	for b.Loop() {
		verdict, err := verifier.Verify(b.Context(), newSQLCheck("SELECT * FROM sales"), "SELECT * FROM sales")
		require.NoError(b, err)
		require.True(b, verdict.Pass)
	}
}
