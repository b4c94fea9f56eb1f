package erc8183

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/contracts"
)

func TestAQuotePaysTheRewardToTheUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		cut := fees{Platform: random.Int64N(totalBasisPoints)}
		cut.Evaluator = random.Int64N(cut.providerBasisPoints())
		pay := big.NewInt(random.Int64N(1 << random.IntN(50)))
		require.Equal(t, pay.String(), cut.net(cut.gross(pay)).String(), "%+v", cut)
	}
}

func FuzzDecodeJob(f *testing.F) {
	seed, err := jobLayout().Pack(contracts.JobEscrowJob{Id: big.NewInt(1), Description: "text", Budget: big.NewInt(2), ExpiredAt: big.NewInt(3)})
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, output []byte) {
		if j, err := decodeJob(output); err == nil {
			require.LessOrEqual(t, j.Status, expired)
			require.LessOrEqual(t, j.due(), clampSeconds(j.ExpiredAt))
			require.NotZero(t, j.fingerprint())
		}
	})
}
