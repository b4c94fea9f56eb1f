package erc8183

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

const totalBasisPoints = 10_000

// fees are the shares of a budget that do not reach the provider, in basis points.
type fees struct {
	Platform  int64 `json:"platform"`
	Evaluator int64 `json:"evaluator"`
}

func (f fees) providerBasisPoints() int64 { return totalBasisPoints - f.Platform - f.Evaluator }

// net returns the provider's payment from budget. The contract rounds each fee down.
func (f fees) net(budget *big.Int) *big.Int {
	pay := new(big.Int).Set(budget)
	for _, share := range []int64{f.Platform, f.Evaluator} {
		fee := new(big.Int).Mul(budget, big.NewInt(share))
		pay.Sub(pay, fee.Div(fee, big.NewInt(totalBasisPoints)))
	}
	return pay
}

// gross returns a budget whose net is exactly pay. The fees must total less than 100%.
func (f fees) gross(pay *big.Int) *big.Int {
	budget := new(big.Int).Mul(pay, big.NewInt(totalBasisPoints))
	budget.Div(budget, big.NewInt(f.providerBasisPoints())).Add(budget, common.Big1)
	// That is a slight overestimate, and lowering it by one unit lowers the net by at most one.
	for f.net(budget).Cmp(pay) > 0 {
		budget.Sub(budget, common.Big1)
	}
	return budget
}

// readFees also checks the deployment against the config. Its admin can change the fees and the token.
func (m *Market) readFees(ctx context.Context, head chain.Head) (fees, error) {
	return m.fees.Get(ctx, m.Client.RefreshInterval(), func() (fees, error) {
		if err := m.Client.CheckToken(ctx, head); err != nil {
			return fees{}, err
		}
		var platform, evaluator *big.Int
		cfg := m.Config
		token, err := chain.CallView(ctx, m.Client, head, cfg.Address, binding.PackPaymentToken(), binding.UnpackPaymentToken)
		if err == nil {
			platform, err = chain.CallView(ctx, m.Client, head, cfg.Address, binding.PackPlatformFeeBP(), binding.UnpackPlatformFeeBP)
		}
		if err == nil {
			evaluator, err = chain.CallView(ctx, m.Client, head, cfg.Address, binding.PackEvaluatorFeeBP(), binding.UnpackEvaluatorFeeBP)
		}
		switch {
		case chain.IsWrongContract(err):
			return fees{}, fmt.Errorf("%w: there is no ERC-8183 escrow with paymentToken, platformFeeBP and evaluatorFeeBP at %s on chain %d; correct address",
				market.ErrMisconfigured, cfg.Address, cfg.ChainID)
		case err != nil:
			return fees{}, err
		case token != cfg.Token:
			return fees{}, fmt.Errorf("%w: the escrow pays in %s, not in the token %s; correct address or token", market.ErrMisconfigured, token, cfg.Token)
		case new(big.Int).Add(platform, evaluator).Cmp(big.NewInt(totalBasisPoints)) >= 0:
			return fees{Platform: totalBasisPoints}, nil
		}
		return fees{platform.Int64(), evaluator.Int64()}, nil
	})
}
