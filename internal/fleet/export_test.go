package fleet

// ResetConnectedSince makes the node count as connected for longer than LeaseDuration.
func (m *Member) ResetConnectedSince() { m.connectedSince = 0 }
