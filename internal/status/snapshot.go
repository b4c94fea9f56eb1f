package status

import (
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/strategy"
)

// Snapshot is the state of a running agent. Its readers must not modify it.
type Snapshot struct {
	MoneyLabel string
	Status     control.Status
	Breaker    risk.Breaker
	Strategy   string
	DryRun     bool
	// Listen is the dashboard's address, or empty if that is not on this machine.
	Listen string
	// Markets are scanned only on the leader.
	Markets []Market
	// Activities are the unfinished attempts, oldest first.
	Activities []Activity
	// Approvals are pending.
	Approvals []approvals.Approval
	Ranking   Ranking
}

// Market is the result of a market's last successful scan.
type Market struct {
	Name       string
	IsScanned  bool
	Shortfalls []market.Shortfall
}

// Ranking is the open prompts, which only the leader knows.
type Ranking struct {
	// Candidates are the first of them: the ACCEPTs in rank order, and then the SKIPs.
	Candidates []Candidate `json:"candidates"`
	OpenCount  int         `json:"open"`
}

// Candidate is an open prompt with its decision. Its texts are untrusted.
type Candidate struct {
	Market   string `json:"market"`
	PromptID string `json:"promptId"`
	Category string `json:"category"`
	// Excerpt is the start of the prompt's text.
	Excerpt           string          `json:"excerpt"`
	RewardUSD         decimal.Decimal `json:"rewardUsd"`
	CostUSD           decimal.Decimal `json:"costUsd"`
	Success           decimal.Decimal `json:"success"`
	ExpectedProfitUSD decimal.Decimal `json:"expectedProfitUsd"`
	Models            []string        `json:"models"`
	// Reason is empty for an ACCEPT.
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

// NewCandidate copies the fields of a decision that the views display.
func NewCandidate(d strategy.Decision) Candidate {
	// Redaction covers far more text than the excerpt, so that truncation leaves no partial secret.
	const redactedBytes, excerptLength = 1024, 160
	p, q := d.Prompt, &d.Quote
	return Candidate{
		Market: p.Market, PromptID: p.ID, Category: p.Category, Excerpt: format.SanitizeLine(secret.Redact(p.Text[:min(len(p.Text), redactedBytes)]), excerptLength),
		RewardUSD: q.RewardUSD, CostUSD: q.CostUSD, Success: q.Success, ExpectedProfitUSD: q.ExpectedProfitUSD,
		Models: q.Models, Reason: d.Reason, Detail: secret.Redact(d.Detail),
	}
}
