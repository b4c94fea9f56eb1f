package chain

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/market"
)

// JSON-RPC error codes.
const (
	revertCode = 3
	prunedCode = 4444
	// limitExceededCode is EIP-1474's. Providers use it both for rate limits and for oversized log queries.
	limitExceededCode = -32005
)

var (
	// errBehind marks a node that lacks the block which a read refers to, because of lag or a reorganisation.
	errBehind = errors.New("the node does not have the latest block")
	// errLogQueryRejected wraps a node's JSON-RPC error for eth_getLogs.
	errLogQueryRejected = errors.New("eth_getLogs failed")
	// errPruned marks a block below the head that the node does not serve.
	errPruned = errors.New("the node has pruned it; add a node with more history to rpcUrls")

	// rateLimitCodes are those of Alchemy (429), QuickNode (-32007, -32012) and Base (-32016).
	rateLimitCodes   = []int{http.StatusTooManyRequests, -32007, -32012, -32016}
	rateLimitPattern = regexp.MustCompile(`(?i)\brate\b|rate.?limit|too many requests|throttl|per sec|/sec|quota|credits|compute units|request limit|slow down`)
	logRangePattern  = regexp.MustCompile(`(?i)\brange|\bresults\b`)
	prunedPattern    = regexp.MustCompile(`(?i)prun|histor|not found|not available|earliest|lowest|archive|missing trie`)
)

// RevertError is a call that the contract reverts. It wraps market.ErrRefused.
type RevertError struct{ Reason string }

func (e *RevertError) Error() string { return "the contract refuses: " + e.Reason }
func (e *RevertError) Unwrap() error { return market.ErrRefused }

// IsRevert reports whether err is a contract's revert rather than a node's failure.
func IsRevert(err error) bool {
	_, ok := errors.AsType[*RevertError](err)
	return ok
}

// parseRevert converts a node's error to a *RevertError. It returns nil for any other failure.
func parseRevert(err error) error {
	rpcErr, ok := errors.AsType[rpc.Error](err)
	if !ok || errors.Is(err, errLogQueryRejected) || (rpcErr.ErrorCode() != revertCode && !strings.Contains(strings.ToLower(err.Error()), "revert")) {
		return nil
	}
	reason := err.Error()
	if withData, ok := rpcErr.(rpc.DataError); ok {
		data, _ := withData.ErrorData().(string)
		if unpacked, err := abi.UnpackRevert(common.FromHex(data)); err == nil {
			reason = unpacked
		}
	}
	return &RevertError{fmt.Sprintf("%.*s", maxErrorRunes, secret.Redact(reason))}
}

// isRateLimited recognises HTTP 429, and the JSON-RPC errors that providers send instead with HTTP 200.
func isRateLimited(err error) bool {
	if httpErr, ok := errors.AsType[rpc.HTTPError](err); ok {
		return httpErr.StatusCode == http.StatusTooManyRequests || rateLimitPattern.Match(httpErr.Body) && !logRangePattern.Match(httpErr.Body)
	}
	rpcErr, ok := errors.AsType[rpc.Error](err)
	if !ok || parseRevert(err) != nil || logRangePattern.MatchString(rpcErr.Error()) {
		return false
	}
	return slices.Contains(rateLimitCodes, rpcErr.ErrorCode()) || rateLimitPattern.MatchString(rpcErr.Error()) ||
		rpcErr.ErrorCode() == limitExceededCode && !errors.Is(err, errLogQueryRejected)
}

// isPruned reports whether err says that the node no longer stores the requested block.
func isPruned(err error) bool {
	rpcErr, ok := errors.AsType[rpc.Error](err)
	return errors.Is(err, errPruned) || ok && !isRateLimited(err) && (rpcErr.ErrorCode() == prunedCode || prunedPattern.MatchString(rpcErr.Error()))
}

// mayExceedBatchLimit reports whether a batch may have failed for its size. err is the transport's error.
func mayExceedBatchLimit(batch []rpc.BatchElem, err error) bool {
	if err == nil {
		err = firstError(batch)
	}
	if err == nil || isRateLimited(err) {
		return false
	}
	httpErr, _ := errors.AsType[rpc.HTTPError](err)
	_, rejectedWhole := errors.AsType[*batchError](err)
	return rejectedWhole || httpErr.StatusCode == http.StatusRequestEntityTooLarge || httpErr.StatusCode == http.StatusBadRequest ||
		strings.Contains(strings.ToLower(err.Error()), "batch") ||
		slices.ContainsFunc(batch, func(request rpc.BatchElem) bool { return errors.Is(request.Error, rpc.ErrMissingBatchResponse) })
}

func isTooLarge(err error) bool {
	_, ok := errors.AsType[*http.MaxBytesError](err)
	return ok
}

// firstError returns the error of the first request in batch that has one.
func firstError(batch []rpc.BatchElem) error {
	for _, request := range batch {
		switch {
		case request.Error == nil:
		case request.Method == getLogs:
			return fmt.Errorf("%w: %w", errLogQueryRejected, request.Error)
		default:
			return request.Error
		}
	}
	return nil
}

// batchError is a single JSON-RPC error that a node returns for a whole batch. It implements rpc.Error.
type batchError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *batchError) Error() string  { return e.Message }
func (e *batchError) ErrorCode() int { return e.Code }
