package verifier

import (
	"context"
	"errors"
	"strings"

	"github.com/autoagent/autoagent/market"
)

func validateExact(check market.Check) error {
	if strings.TrimSpace(check.Expected) == "" {
		return errors.New(`"expected" is missing; give the correct answer`)
	}
	return nil
}

func verifyExact(_ context.Context, check market.Check, answer string) (Verdict, error) {
	if strings.EqualFold(strings.TrimSpace(answer), strings.TrimSpace(check.Expected)) {
		return Verdict{Pass: true}, nil
	}
	return failf("%s is not the expected answer. All of it is compared, so give the answer and nothing else.", quoteExcerpt(answer)), nil
}
