package erc8183

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/big"
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
)

// binding comes from the project's test escrow, which has the ERC's signatures.
var binding = contracts.NewJobEscrow()

// The values of a job's Status.
const (
	open uint8 = iota
	funded
	submitted
	completed
	rejected
	expired
)

var errLayout = errors.New("the contract's getJob does not give the layout of ERC-8183's listing, and no other is supported")

type job contracts.JobEscrowJob

func (m *Market) readJob(ctx context.Context, head chain.Head, id *big.Int) (job, error) {
	j, err := chain.CallView(ctx, m.Client, head, m.Config.Address, binding.PackGetJob(id), decodeJob)
	if errors.Is(err, chain.ErrNoSuchFunction) {
		err = errLayout
	}
	return j, err
}

var jobLayout = sync.OnceValue(func() abi.Arguments {
	parsed, _ := contracts.JobEscrowMetaData.ParseABI() // binding has parsed it already
	return parsed.Methods["getJob"].Outputs
})

// decodeJob accepts only output that encodes back to the same bytes. Other deployments return other fields for
// the same selector, which a lenient decoder would misread as a budget or an evaluator.
func decodeJob(output []byte) (job, error) {
	decoded, err := binding.UnpackGetJob(output)
	if err != nil {
		return job{}, err
	}
	if again, err := jobLayout().Pack(decoded); err != nil || !bytes.Equal(again, output) || decoded.Status > expired {
		return job{}, errLayout
	}
	return job(decoded), nil
}

// fingerprint hashes the fields that are immutable once a job has a provider.
// After a reorganisation, an ID may refer to another job.
func (j job) fingerprint() common.Hash {
	return crypto.Keccak256Hash(common.BigToHash(j.Id).Bytes(), j.Client[:], j.Provider[:], j.Evaluator[:], j.Hook[:],
		common.BigToHash(j.ExpiredAt).Bytes(), []byte(j.Description))
}

// due returns the answer's deadline, in chain time.
func (j job) due() uint64 { return max(clampSeconds(j.ExpiredAt), reviewSeconds) - reviewSeconds }

func clampSeconds(chainTime *big.Int) uint64 {
	if chainTime.IsUint64() {
		return chainTime.Uint64()
	}
	return math.MaxUint64
}

// history is a job's events. Any of them may be missing, as those before the first block that was read are.
type history struct {
	created  *contracts.JobEscrowJobCreated
	provider common.Address
	// assigned is the event that named the provider, and ended the one that completed, rejected or expired the job.
	assigned, funded, submitted, ended *types.Log
	released                           *contracts.JobEscrowPaymentReleased
}

func readHistory(logs []types.Log) (h history) {
	for i := range logs {
		log := &logs[i]
		if e, err := binding.UnpackJobCreatedEvent(log); err == nil && e.ExpiredAt != nil {
			h.created, h.provider, h.assigned = e, e.Provider, log
		} else if e, err := binding.UnpackProviderSetEvent(log); err == nil {
			h.provider, h.assigned = e.Provider, log
		} else if e, err := binding.UnpackPaymentReleasedEvent(log); err == nil && e.Amount != nil {
			h.released = e
		}
		switch {
		case isDecoded(binding.UnpackJobFundedEvent(log)):
			h.funded = log
		case isDecoded(binding.UnpackJobSubmittedEvent(log)):
			h.submitted = log
		case isDecoded(binding.UnpackJobCompletedEvent(log)), isDecoded(binding.UnpackJobRejectedEvent(log)), isDecoded(binding.UnpackJobExpiredEvent(log)):
			h.ended = log
		}
	}
	return h
}

func isDecoded[Event any](_ Event, err error) bool { return err == nil }

// computeExpiry is the chain.ExpiryFunc of a job for a provider, or for any provider if that is the zero address.
func (h history) computeExpiry(provider common.Address) uint64 {
	var nobody common.Address
	switch {
	case h.assigned == nil || h.submitted != nil || h.ended != nil:
		return 0
	case provider != nobody && h.provider != nobody && h.provider != provider:
		return 0
	case h.created == nil: // Only getJob knows when it expires.
		return chain.NeverExpires
	}
	return clampSeconds(h.created.ExpiredAt)
}

// contradicts reports whether getJob and the events describe different jobs, which indicates another layout.
func (h history) contradicts(j job) bool {
	c := h.created
	return j.Id.Cmp(h.assigned.Topics[1].Big()) != 0 ||
		c != nil && (c.Client != j.Client || c.Evaluator != j.Evaluator || c.Hook != j.Hook || c.ExpiredAt.Cmp(j.ExpiredAt) != 0)
}
