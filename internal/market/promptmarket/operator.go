package promptmarket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
)

const (
	// postExtraGas and postGasPerByte are the gas that post uses beyond checkPost.
	postExtraGas   = 240_000
	postGasPerByte = 16
	// amountBits is the size of the contract's amounts.
	amountBits = 96
)

// DeployOptions holds the immutable parameters of a deployed market.
type DeployOptions struct {
	// Treasury gets the fees and the forfeited bonds. Zero means the deployer.
	Treasury common.Address
	// FeeUSD is what each reservation costs.
	FeeUSD decimal.Decimal
	// ReviewPeriod is how long a judge has, on the chain's clock. Zero means a day.
	ReviewPeriod time.Duration
}

// Deploy deploys a PromptMarket, and first a play token if cfg names no token. The key pays, and owns the
// play token. It returns cfg with the token, the address and the start block filled in.
func Deploy(ctx context.Context, cfg config.Market, deps chain.Deps, setup DeployOptions) (config.Market, error) {
	fee, feeErr := toTokenUnits("the fee", setup.FeeUSD)
	review, reviewErr := toSeconds("the review period", cmp.Or(setup.ReviewPeriod, 24*time.Hour))
	if err := errors.Join(feeErr, reviewErr); err != nil {
		return cfg, err
	}
	client := chain.NewClient(cfg.Chain, deps)
	defer client.Close()
	sender := chain.NewSender(client)
	head, err := client.Head(ctx)
	if err != nil {
		return cfg, err
	}
	if cfg.Token == (common.Address{}) {
		cfg.Token, _, err = sender.Deploy(ctx, contracts.PlayTokenMetaData.Bin, nil)
	} else {
		err = client.CheckToken(ctx, head)
	}
	if err != nil {
		return cfg, err
	}
	var block uint64
	arguments := binding.PackConstructor(cfg.Token, cmp.Or(setup.Treasury, deps.Wallet()), fee, review)
	cfg.Address, block, err = sender.Deploy(ctx, contracts.PromptMarketMetaData.Bin, arguments)
	cfg.Kind, cfg.StartBlock = config.PromptMarket, &block
	return cfg, err
}

// Operator acts on a market with one key: as its poster, its judge, a rival, or the play token's owner.
// A method that sends waits until its transactions are mined, and one that the contract rejects returns
// market.ErrRefused. It is safe for concurrent use, and concurrent calls share a block.
type Operator struct{ *contract }

// NewOperator does no network I/O. It needs no ledger; give it one only if the agent uses the same key.
func NewOperator(cfg config.Market, deps chain.Deps) *Operator {
	lifetime := func(logs []types.Log) uint64 {
		h := decodeHistory(logs)
		if h.computeExpiry() > 0 && h.posted.Poster == deps.Wallet() {
			return chain.NeverExpires // its reward is still to be withdrawn
		}
		return h.computeExpiry()
	}
	client := chain.NewClient(cfg.Chain, deps)
	marketContract := &chain.MarketContract{Config: cfg, Deps: deps, Client: client, Indexer: chain.NewEventIndexer(client, cfg, lifetime), Sender: chain.NewSender(client)}
	return &Operator{&contract{MarketContract: marketContract}}
}

// Address is the key's address.
func (o *Operator) Address() common.Address { return o.Deps.Wallet() }

// Posting is a prompt to post.
type Posting struct {
	Document Document
	// Judge is the address that gives the verdicts. Zero means the poster.
	Judge              common.Address
	RewardUSD, BondUSD decimal.Decimal
	// OpenFor is the time to the deadline, and TimeAllowed how long one reservation lasts, both on the chain's clock.
	OpenFor, TimeAllowed time.Duration
}

// Post escrows the reward and opens the prompt. It returns the prompt's id.
func (o *Operator) Post(ctx context.Context, p Posting) (uint64, error) {
	document, err := p.Document.Encode()
	if err != nil {
		return 0, err
	}
	return o.PostRaw(ctx, p, document)
}

// PostRaw is Post with a document that is already encoded, and is not checked.
func (o *Operator) PostRaw(ctx context.Context, p Posting, document []byte) (uint64, error) {
	reward, rewardErr := toTokenUnits("the reward", p.RewardUSD)
	bond, bondErr := toTokenUnits("the bond", p.BondUSD)
	openFor, openErr := toSeconds("the time to the deadline", p.OpenFor)
	allowed, allowedErr := toSeconds("the time allowed", p.TimeAllowed)
	if err := errors.Join(rewardErr, bondErr, openErr, allowedErr); err != nil {
		return 0, err
	}
	head, err := o.readHead(ctx)
	if err != nil {
		return 0, err
	}
	judge, deadline := cmp.Or(p.Judge, o.Address()), head.ToChainTime(o.Deps.Time())+uint64(openFor)
	post := o.Call(binding.PackPost(judge, reward, bond, deadline, allowed, document))
	post.EstimateData, post.ExtraGas = binding.PackCheckPost(judge, reward, deadline, allowed, document), postExtraGas+postGasPerByte*uint64(len(document))
	receipt, err := o.Sender.SendAndWait(ctx, o.withApproval(reward, post)...)
	if err != nil {
		return 0, err
	}
	posted := decodeHistory(receipt.Logs).posted
	if posted == nil {
		return 0, fmt.Errorf("transaction %s posted nothing; check that address is a PromptMarket", receipt.Hash)
	}
	return posted.Id, nil
}

// PromptStatus is a prompt that has been neither paid nor withdrawn.
type PromptStatus struct {
	ID            uint64
	Poster, Judge common.Address
	// Document is empty if the prompt is malformed.
	Document           Document
	RewardUSD, BondUSD decimal.Decimal
	// State is Open, Reserved or Submitted.
	State State
	// Expired marks an Open prompt that is past its deadline. Only its poster is shown one for long.
	Expired bool
	// Attempts counts the reservations so far, and Agent made the last.
	Attempts int
	Agent    common.Address
	// Answer waits for its verdict while the State is Submitted.
	Answer string

	next terms
}

// ListPrompts lists the live prompts, oldest first.
func (o *Operator) ListPrompts(ctx context.Context) ([]PromptStatus, error) {
	if _, err := o.readHead(ctx); err != nil {
		return nil, err
	}
	snapshot, err := o.Indexer.Sync(ctx)
	if err != nil {
		return nil, err
	}
	var prompts []PromptStatus
	for _, e := range o.promptCache.read(snapshot) {
		if e.computeExpiry() == 0 {
			continue
		}
		p, state := e.posted, e.stateAt(snapshot.Head.Time)
		status := PromptStatus{
			ID: p.Id, Poster: p.Poster, Judge: p.Judge, Document: e.document, RewardUSD: chain.UnitsToUSD(p.Reward), BondUSD: chain.UnitsToUSD(p.Bond),
			State: state, Expired: state == Open && snapshot.Head.Time >= p.Deadline, Attempts: int(e.attempts), Agent: e.agent, next: o.nextTerms(e),
		}
		if state == Submitted {
			status.Answer = string(e.attemptEvents[e.attempts].submitted.Answer)
		}
		prompts = append(prompts, status)
	}
	slices.SortFunc(prompts, func(a, b PromptStatus) int { return cmp.Compare(a.ID, b.ID) })
	return prompts, nil
}

// ListPaidDocuments returns the documents of this key's prompts whose reward has been paid, since the market's start block.
func (o *Operator) ListPaidDocuments(ctx context.Context) ([]Document, error) {
	head, err := o.readHead(ctx)
	if err != nil {
		return nil, err
	}
	contractABI, err := contracts.PromptMarketMetaData.ParseABI()
	if err != nil {
		return nil, err
	}
	filter := chain.Filter{Address: o.Config.Address, Topics: [][]common.Hash{{contractABI.Events["Posted"].ID, contractABI.Events["Passed"].ID}}}
	posted := map[uint64][]byte{}
	var paid []Document
	err = o.Client.VisitLogs(ctx, head, filter, *cmp.Or(o.Config.StartBlock, new(uint64)), head.Number, func(logs []types.Log, _ uint64) error {
		for i := range logs {
			if event, err := binding.UnpackPostedEvent(&logs[i]); err == nil && event.Poster == o.Address() {
				posted[event.Id] = event.Document
			} else if event, err := binding.UnpackPassedEvent(&logs[i]); err == nil {
				// Another poster's prompt is absent from posted, and does not decode.
				if document, err := decodeDocument(posted[event.Id]); err == nil {
					paid = append(paid, document)
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the prompts that %s has paid for: %w", o.Address(), err)
	}
	return paid, nil
}

// ListSubmissions lists the answers that wait for this key's verdict.
func (o *Operator) ListSubmissions(ctx context.Context) ([]PromptStatus, error) {
	prompts, err := o.ListPrompts(ctx)
	return slices.DeleteFunc(prompts, func(s PromptStatus) bool { return s.State != Submitted || s.Judge != o.Address() }), err
}

// SubmitVerdict submits the verdict on the answer in s, and on no other.
func (o *Operator) SubmitVerdict(ctx context.Context, s PromptStatus, pass bool) error {
	return o.sendCalls(ctx, o.Call(binding.PackJudge(s.ID, crypto.Keccak256Hash([]byte(s.Answer)), pass)))
}

// Withdraw reclaims the reward of a prompt that nobody holds.
func (o *Operator) Withdraw(ctx context.Context, id uint64) error {
	return o.sendCalls(ctx, o.Call(binding.PackWithdraw(id)))
}

// Sweep pays the treasury its fees and forfeits.
func (o *Operator) Sweep(ctx context.Context) error {
	return o.sendCalls(ctx, o.Call(binding.PackSweep()))
}

// Reserve makes the next attempt at an Open prompt. Pass the same s to Submit or GiveUp.
func (o *Operator) Reserve(ctx context.Context, s PromptStatus) error {
	head, err := o.readHead(ctx)
	if err != nil {
		return err
	}
	return o.sendCalls(ctx, o.buildReserveCalls(head, s.next, o.Deps.Time().Add(reserveWindow))...)
}

// Submit submits the answer for the attempt that Reserve made with s.
func (o *Operator) Submit(ctx context.Context, s PromptStatus, answer string) error {
	call, err := o.buildSubmitCall(s.next, answer)
	if err != nil {
		return err
	}
	return o.sendCalls(ctx, call)
}

// GiveUp ends the attempt that Reserve made with s.
func (o *Operator) GiveUp(ctx context.Context, s PromptStatus) error {
	return o.sendCalls(ctx, o.Call(binding.PackGiveUp(s.next.ID, s.next.Attempt)))
}

// Mint mints usd of the play token to each account.
func (o *Operator) Mint(ctx context.Context, usd decimal.Decimal, accounts ...common.Address) error {
	amount, err := toTokenUnits("the amount", usd)
	if err != nil || len(accounts) == 0 {
		return err
	}
	calls := make([]chain.Call, len(accounts))
	for i, account := range accounts {
		calls[i] = chain.Call{To: &o.Config.Token, Data: chain.ERC20.PackMint(account, amount)}
	}
	return o.sendCalls(ctx, calls...)
}

func (o *Operator) sendCalls(ctx context.Context, calls ...chain.Call) error {
	if _, err := o.readHead(ctx); err != nil {
		return err
	}
	_, err := o.Sender.SendAndWait(ctx, calls...)
	return err
}

func toTokenUnits(description string, usd decimal.Decimal) (*big.Int, error) {
	amount := chain.USDToUnits(usd)
	if usd.IsNegative() || amount.BitLen() > amountBits || !chain.UnitsToUSD(amount).Equal(usd) {
		return nil, fmt.Errorf("%s is %s; give dollars from 0 up, with at most six decimal places", description, usd)
	}
	return amount, nil
}

func toSeconds(description string, d time.Duration) (uint32, error) {
	if d < time.Second || d/time.Second > math.MaxUint32 {
		return 0, fmt.Errorf("%s is %s; give from a second to a century", description, d)
	}
	return uint32(d / time.Second), nil
}
