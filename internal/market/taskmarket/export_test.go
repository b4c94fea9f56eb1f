package taskmarket

// RequireEscrowLog requires escrow logs even from an API on loopback.
func (m *Market) RequireEscrowLog() { m.requiresEscrowLog = true }

// RequiresEscrowLog reports whether an award must be confirmed by an escrow log.
func (m *Market) RequiresEscrowLog() bool { return m.requiresEscrowLog }
