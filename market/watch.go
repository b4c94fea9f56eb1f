package market

import (
	"context"
	"slices"
)

// Update is one scan in a series. Unless it is Partial, its Prompts are all that are open.
type Update struct {
	Listing
	// Partial means that Prompts has only those that are new or have changed since the last good scan of the series,
	// and Closed the keys of those that have gone.
	Partial bool
	Closed  []string
	// OpenCount counts all the open prompts.
	OpenCount int
	// ApplySharedTerms, if set, fills in the fields that change for all prompts at once, such as the gas cost. It applies to every prompt of the
	// series, earlier or later, until the next one is returned. It may be called repeatedly, on any goroutine.
	ApplySharedTerms func(*Prompt)
}

// Watch performs one scan of a series at each call. The caller may modify the Prompts. It is not safe for concurrent use.
type Watch func(context.Context) (Update, error)

// Watcher is a Market that scans incrementally, so that unchanged prompts cost no work.
type Watcher interface {
	// Watch starts a series, whose first Update is not Partial.
	Watch() Watch
}

// NewWatch starts a series of scans of any market.
func NewWatch(m Market) Watch {
	if watcher, ok := m.(Watcher); ok {
		return watcher.Watch()
	}
	return func(ctx context.Context) (Update, error) {
		listing, err := m.Scan(ctx)
		listing.Prompts = slices.Clone(listing.Prompts)
		return Update{Listing: listing, OpenCount: len(listing.Prompts)}, err
	}
}
