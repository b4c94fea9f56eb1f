package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/market"
)

// sqlTokenPattern tokenizes SQL enough to distinguish a terminator from a semicolon in quotes or a comment.
var sqlTokenPattern = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|--[^\n]*|/\\*.*?(?:\\*/|$)|\\w+|\\S")

// parseSingleQuery returns the only statement in text, without its semicolon and outer comments.
func parseSingleQuery(text string) (string, error) {
	start, end, ended := -1, 0, false
	for offset := 0; ; {
		span := sqlTokenPattern.FindStringIndex(text[offset:])
		if span == nil {
			break
		}
		token := text[offset+span[0] : offset+span[1]]
		offset += span[1]
		switch {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
		case token == ";":
			ended = start >= 0
		case ended:
			return "", errors.New("there is more than one statement")
		case start >= 0:
			end = offset
		case slices.Contains([]string{"SELECT", "WITH", "VALUES"}, strings.ToUpper(token)):
			start, end = offset-len(token), offset
		default:
			return "", fmt.Errorf("it starts with %s, not with SELECT or WITH", quoteExcerpt(token))
		}
	}
	if start < 0 {
		return "", errors.New("there is no statement")
	}
	return text[start:end], nil
}

func validateSQL(check market.Check) error {
	if check.Expected == "" {
		return nil
	}
	if _, err := parseSingleQuery(check.Expected); err != nil {
		return fmt.Errorf(`"expected" must be one query that gives the right rows, but %w`, err)
	}
	return nil
}

// preflightSQL runs the setup, and submits the expected query as the answer.
func preflightSQL(ctx context.Context, check market.Check) error {
	verdict, err := runSubprocess(ctx, check, cmp.Or(check.Expected, "SELECT 1"))
	if err == nil && !verdict.Pass {
		return fmt.Errorf(`%w: "expected" does not pass as its own answer, so it may not be deterministic: %.300s`, ErrInvalid, verdict.Output)
	}
	return err
}

func verifySQL(ctx context.Context, check market.Check, answer string) (Verdict, error) {
	return runSubprocess(ctx, check, extractSQL(answer))
}

func newSQLGrader(check market.Check) (grader, error) {
	db, err := openMemoryDB(check.Setup)
	if err != nil {
		return nil, fmt.Errorf(`"setup" fails: %w`, err)
	}
	var expected resultSet
	if check.Expected != "" {
		expected, err = db.query(check.Expected)
		if err != nil {
			return nil, fmt.Errorf(`"expected" fails: %w`, err)
		}
	}
	return func(answer string) Verdict {
		actual, err := db.query(answer)
		switch {
		case err != nil:
			return failf("The query fails: %.500v. Give one read-only SQLite query, alone or in a sql block.", err)
		case check.Expected == "":
			return Verdict{Pass: true}
		}
		return compareResultSets(actual, expected, check.Ordered)
	}, nil
}

// resultSet is the result of a query. Each row is written as SQL, so equal rows are equal text.
type resultSet struct {
	columnCount int
	rows        []string
}

func compareResultSets(actual, expected resultSet, ordered bool) Verdict {
	if actual.columnCount != expected.columnCount {
		return failf("The query gives %d columns, and should give %d.", actual.columnCount, expected.columnCount)
	}
	extra, missing := subtractRows(actual.rows, expected.rows), subtractRows(expected.rows, actual.rows)
	if len(extra)+len(missing) > 0 {
		return failf("The query gives %d rows, and should give %d.%s%s", len(actual.rows), len(expected.rows),
			formatRowSample("Rows that should not be there", extra), formatRowSample("Rows that are missing", missing))
	}
	if ordered && !slices.Equal(actual.rows, expected.rows) {
		return failf("The rows are right, but not their order. Check the ORDER BY and how it breaks ties.")
	}
	return Verdict{Pass: true}
}

// subtractRows returns the multiset difference of rows and others.
func subtractRows(rows, others []string) (difference []string) {
	unmatched := map[string]int{}
	for _, row := range others {
		unmatched[row]++
	}
	for _, row := range rows {
		unmatched[row]--
		if unmatched[row] < 0 {
			difference = append(difference, row)
		}
	}
	return difference
}

func formatRowSample(title string, rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	text := fmt.Sprintf("\n%s (%d):", title, len(rows))
	for _, row := range rows[:min(len(rows), 3)] {
		text += fmt.Sprintf("\n  (%.300s)", row)
	}
	return text
}
