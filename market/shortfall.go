package market

// Shortfall is an asset of which the wallet has too little.
type Shortfall struct {
	// Asset is its symbol, such as ETH.
	Asset string
	// IsBlocking is set if the balance does not cover one attempt.
	IsBlocking bool
	// Message gives the amounts and the remedy.
	Message string
}
