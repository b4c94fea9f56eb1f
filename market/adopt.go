package market

import (
	"context"
	"time"
)

// Adopter is a Market that can find the reservations which a restored ledger has no record of.
type Adopter interface {
	// ListReservations returns the prompts that the wallet reserved up to reservedBy and that have no result yet.
	// Follow, given an attempt at one of them, adopts the existing reservation and reports all of its transfers.
	ListReservations(ctx context.Context, reservedBy time.Time) ([]Prompt, error)
}
