package taskmarket

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
)

// The supported task modes, and the statuses that the adapter distinguishes.
const (
	modeBounty = "bounty"
	modeClaim  = "claim"

	statusOpen      = "open"
	statusClaimed   = "claimed"
	statusCompleted = "completed"
	statusExpired   = "expired"
	statusCancelled = "cancelled"
)

const (
	maxBps = 10_000
	// freeEntryLimit is how many entries a bounty takes before each further one costs entryFeeUSD.
	freeEntryLimit = 50
	// defaultEntryCount is the default for a task with no submissionCount: the median of a public data set.
	defaultEntryCount = 29
	// maxAnswerBytes is the only size limit that the API guide states for a submission.
	maxAnswerBytes = 50 << 20
	// The API's documented limits on tags, which are enforced on responses.
	maxTags, maxTagLength = 10, 64
)

var (
	entryFeeUSD = decimal.New(1, -3)
	// An ID goes into URL paths and signed messages, so it may hold none of their separators.
	taskIDPattern = regexp.MustCompile(`^[\w-]{1,128}$`)
	amountPattern = regexp.MustCompile(`^"\d{1,18}"$`)
)

// amount is a sum of the payment token, which the API writes as a string of base units.
type amount struct{ usd decimal.Decimal }

func (a *amount) UnmarshalJSON(data []byte) error {
	if !amountPattern.Match(data) {
		return fmt.Errorf("%s is not an amount in base units", format.SanitizeLine(string(data), 30))
	}
	units, err := strconv.ParseInt(string(data[1:len(data)-1]), 10, 64)
	a.usd = chain.UnitsToUSD(big.NewInt(units))
	return err
}

// share returns bps basis points of the amount, rounded down as the contract does.
func (a *amount) share(bps int64) decimal.Decimal {
	return chain.UnitsToUSD(chain.USDToUnits(a.usd.Mul(decimal.New(bps, -4))))
}

// task is the part of the API's task that the agent reads. Any field can be null.
type task struct {
	ID              string
	ChainID         uint64
	Requester       common.Address
	Description     string
	Tags            []string
	Mode, Status    string
	Reward          *amount
	NetReward       *amount
	PlatformFeeBps  int64
	StakeRequired   bool
	StakeBps        int64
	CreatedAt       time.Time
	ExpiryTime      time.Time
	SubmissionCount *int
	Terms           struct{ RejectFeeBps int64 }
	// SubmissionWindowOpen is false on a claim until somebody holds it.
	SubmissionWindowOpen *bool

	Identity, VerifiedBy []string
	TaskVisibility       string
	Evaluator            string
	Hire, PayoutGate     *struct{}

	ClaimedBy      string
	AwardCount     int
	Awards         []award
	PendingActions []pendingAction
}

type award struct {
	WorkerAddress    common.Address
	WorkerPayment    *amount
	SettlementTxHash *common.Hash
}

type pendingAction struct{ Action string }

// parseTask returns as much of the task as could be read, even with an error.
func parseTask(raw json.RawMessage) (*task, error) {
	t := new(task)
	if err := json.Unmarshal(raw, t); err != nil {
		// Decoding stops at some errors, perhaps before the ID, without which the task cannot be named.
		var named struct{ ID string }
		_ = json.Unmarshal(raw, &named)
		return &task{ID: named.ID}, err
	}
	return t, t.validate()
}

func (t *task) validate() error {
	switch {
	case !taskIDPattern.MatchString(t.ID):
		return errors.New("it has no usable id")
	case t.Reward == nil:
		return errors.New("it has no reward")
	case t.Status == "":
		return errors.New("it has no status")
	case t.Description == "":
		return errors.New("it has no description")
	case t.Requester == common.Address{}:
		return errors.New("it has no requester")
	case min(t.PlatformFeeBps, t.StakeBps) < 0 || max(t.PlatformFeeBps, t.StakeBps) > maxBps:
		return errors.New("its fee or stake is not between 0 and 100%")
	case t.entries() < 0:
		return errors.New("its count of entries is negative")
	}
	return nil
}

// payout returns the winner's net reward. netReward is only the market's estimate, so the lower figure is used.
func (t *task) payout() decimal.Decimal {
	net := t.Reward.usd.Sub(t.Reward.share(t.PlatformFeeBps))
	if t.NetReward != nil {
		return decimal.Min(net, t.NetReward.usd)
	}
	return net
}

func (t *task) stake() decimal.Decimal {
	if t.Mode != modeClaim || !t.StakeRequired {
		return decimal.Zero
	}
	return t.Reward.share(t.StakeBps)
}

func (t *task) expired(now time.Time) bool {
	return !t.ExpiryTime.IsZero() && !now.Before(t.ExpiryTime)
}

func (t *task) heldBy(wallet common.Address) bool { return common.HexToAddress(t.ClaimedBy) == wallet }

// mayBeHeldBy is also true for a claimed task with no claimedBy.
func (t *task) mayBeHeldBy(wallet common.Address) bool {
	return t.heldBy(wallet) || (t.ClaimedBy == "" && t.Status != statusOpen && !t.closed())
}

func (t *task) closed() bool { return t.Status == statusCancelled || t.Status == statusExpired }

func (t *task) entries() int {
	if t.SubmissionCount == nil {
		return defaultEntryCount
	}
	return *t.SubmissionCount
}

func (t *task) reviewLapsed() bool {
	return slices.Contains(t.PendingActions, pendingAction{"settle_lapsed_review"})
}

func (t *task) chargesEntry() bool { return t.Mode == modeBounty && t.entries() >= freeEntryLimit }

func paysEntries(cfg config.Market) bool {
	return len(cfg.Payees) > 0 && cfg.MaxEntryFeeUSD.GreaterThanOrEqual(entryFeeUSD)
}

// findUnsupportedReason returns the reason that the task is unsupported regardless of its reward, or "".
func (t *task) findUnsupportedReason(cfg config.Market) string {
	switch {
	case t.Mode != modeBounty && t.Mode != modeClaim:
		return fmt.Sprintf("its mode is %q, and only bounty and claim are worked", format.SanitizeLine(t.Mode, 30))
	case t.ChainID != 0 && t.ChainID != cfg.ChainID:
		return fmt.Sprintf("it pays on chain %d", t.ChainID)
	case t.Mode == modeBounty && t.SubmissionWindowOpen != nil && !*t.SubmissionWindowOpen:
		return "it takes no entries now"
	case len(t.Identity)+len(t.VerifiedBy) > 0:
		return "it is only for workers with a registered or verified identity"
	case t.Hire != nil || t.TaskVisibility == "private":
		return "it is only for invited workers"
	case t.PayoutGate != nil:
		return "its payout waits on another task"
	case common.HexToAddress(t.Evaluator) != common.Address{}:
		return "a third party judges it, for a share of the reward"
	case len(t.Description) > market.MaxPromptBytes:
		return "its text is over 1 MB"
	case t.stake().IsPositive() && len(cfg.Payees) == 0:
		return "it takes a stake; to allow that, set payees"
	case t.chargesEntry() && !paysEntries(cfg):
		return "an entry costs " + format.USD(entryFeeUSD) + "; to allow that, set maxEntryFeeUsd and payees"
	}
	return ""
}

// toPrompt converts a valid task to a market.Prompt.
func (t *task) toPrompt(cfg config.Market) market.Prompt {
	p := market.Prompt{
		Market: cfg.Name, ID: t.ID, Requester: t.Requester.Hex(),
		NeedsTriage: true, InputBytes: len(t.Description), MaxAnswerBytes: maxAnswerBytes,
		RewardUSD: t.payout(), BondUSD: t.stake(),
		PostedAt: t.CreatedAt, Deadline: t.ExpiryTime,
	}
	for _, tag := range t.Tags[:min(len(t.Tags), maxTags)] {
		p.Tags = append(p.Tags, format.SanitizeLine(tag, maxTagLength))
	}
	if t.Mode == modeBounty {
		p.Contest = &market.Contest{Entries: t.entries()}
		if paysEntries(cfg) {
			// The free entries can run out while the answer is being written.
			p.ProtocolCapUSD = entryFeeUSD
		}
	}
	if t.chargesEntry() {
		p.ProtocolUSD = entryFeeUSD
	}
	if reason := t.findUnsupportedReason(cfg); reason != "" {
		p.Refusal = &market.Refusal{Reason: "unsupported", Detail: reason}
	}
	if p.InputBytes <= market.MaxPromptBytes {
		p.Text = t.Description
	}
	return p
}
