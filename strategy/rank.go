package strategy

import (
	"cmp"
	"math"
	"time"

	"github.com/google/btree"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/numeric"
)

// rankItem is an ACCEPT's key in the rank tree. It is unchanged while the entry is repriced. The zero value means unranked.
type rankItem struct {
	*ranking
	// Floats decide most comparisons, and let an iterator skip thousands of prompts in microseconds.
	key, hold, bond, protocol float64
}

// ranking holds the exact values that break near-ties.
type ranking struct {
	entry         *entry
	exact, profit decimal.Decimal
	postedAt      time.Time
}

func newRankItem(strategy config.Strategy, e *entry) rankItem {
	q := e.loadQuote()
	r := ranking{e, selectRankKey(strategy, e), q.ExpectedProfitUSD, e.prompt.PostedAt}
	s := rankItem{e.rankItem.ranking, numeric.ToFloat(r.exact), numeric.ToFloat(q.HoldUSD), e.bond, numeric.ToFloat(q.ProtocolUSD)}
	if s.ranking == nil || *s.ranking != r {
		s.ranking = new(r)
	}
	return s
}

// selectRankKey returns the value that strategy ranks by, ascending for LOW_COMPUTE and descending otherwise.
// PACED has already skipped the low yields, so it ranks by profit.
func selectRankKey(strategy config.Strategy, e *entry) decimal.Decimal {
	q := e.loadQuote()
	switch strategy {
	case config.SuccessRate:
		return q.Success
	case config.HighReward:
		return q.RewardUSD
	case config.LowCompute:
		return q.CostUSD
	case config.CustomStrategy:
		if e.advised.rank != nil {
			return *e.advised.rank
		}
	case config.ProfitMax, config.Paced:
	}
	return q.ExpectedProfitUSD
}

// ranksBefore reports whether a precedes b. Ties go to the higher expected profit, then to the older prompt.
func ranksBefore(strategy config.Strategy, a, b rankItem) bool {
	order := cmp.Compare(b.key, a.key)
	if !numeric.ExceedsRoundingError(a.key, b.key) {
		order = b.exact.Cmp(a.exact)
	}
	if strategy == config.LowCompute {
		order = -order
	}
	if order == 0 {
		order = cmp.Or(b.profit.Cmp(a.profit), a.postedAt.Compare(b.postedAt), cmp.Compare(a.entry.sequence, b.entry.sequence))
	}
	return order < 0
}

func newRankTree(strategy config.Strategy) *btree.BTreeG[rankItem] {
	const degree = 16
	return btree.NewG(degree, func(a, b rankItem) bool { return ranksBefore(strategy, a, b) })
}

func (d *Evaluator) removeFromRanking(e *entry) {
	if e.rankItem.ranking != nil {
		d.ranked.Delete(e.rankItem)
		e.rankItem = rankItem{}
	}
}

// RankedIterator iterates over the ACCEPTs, best first. It is valid until the decisions are next updated.
type RankedIterator struct {
	evaluator *Evaluator
	// position is the last item returned. requeued is an entry that revalidation moved to or before it.
	position rankItem
	requeued *entry
	// Next skips a prompt that exceeds these limits. maxStakes is keyed by market name.
	maxHold, maxAtRisk float64
	maxStakes          map[string]float64
}

// NewRankedIterator returns a new iterator. It is empty until every prompt is ranked.
func (d *Evaluator) NewRankedIterator() *RankedIterator {
	return &RankedIterator{evaluator: d, maxHold: math.Inf(1), maxAtRisk: math.Inf(1), maxStakes: map[string]float64{}}
}

// Next returns the next decision, which may be outdated.
func (l *RankedIterator) Next() (decision Decision, found bool) {
	if e := l.requeued; e != nil {
		l.requeued = nil
		return e.buildDecision(), true
	}
	last := l.position
	visit := func(s rankItem) bool {
		found = l.fitsLimits(s) && (last.ranking == nil || ranksBefore(l.evaluator.strategy, last, s))
		if found {
			l.position, decision = s, s.entry.buildDecision()
		}
		return !found
	}
	switch {
	case !l.evaluator.IsRanked():
	case last.ranking == nil:
		l.evaluator.ranked.Ascend(visit)
	default:
		l.evaluator.ranked.AscendGreaterOrEqual(last, visit)
	}
	return decision, found
}

func (l *RankedIterator) fitsLimits(s rankItem) bool {
	const rounding = 1e-9
	if s.hold > l.maxHold+rounding || s.hold+s.bond > l.maxAtRisk+rounding {
		return false
	}
	stake, limited := l.maxStakes[s.entry.prompt.Market]
	return !limited || s.bond+s.protocol <= stake+rounding
}

// Revalidate reports whether the decision that Next returned is current, which a start requires. If not, it decides
// the prompt again, and Next returns it at its new rank if it is still accepted.
func (l *RankedIterator) Revalidate() bool {
	d, e := l.evaluator, l.position.entry
	if e.decidedGeneration == d.generation {
		return true
	}
	d.rankEntry(e)
	if e.rankItem.ranking != nil && !ranksBefore(d.strategy, l.position, e.rankItem) {
		l.requeued = e
	}
	return false
}

// LimitHold excludes the prompts whose hold exceeds usd.
func (l *RankedIterator) LimitHold(usd decimal.Decimal) { l.maxHold = numeric.ToFloat(usd) }

// LimitRisk excludes the prompts whose hold plus bond exceeds usd.
func (l *RankedIterator) LimitRisk(usd decimal.Decimal) { l.maxAtRisk = numeric.ToFloat(usd) }

// LimitStake excludes a market's prompts whose bond plus protocol cost exceeds usd.
func (l *RankedIterator) LimitStake(marketName string, usd decimal.Decimal) {
	l.maxStakes[marketName] = numeric.ToFloat(usd)
}

// ExcludeMarket excludes all of a market's prompts.
func (l *RankedIterator) ExcludeMarket(marketName string) { l.maxStakes[marketName] = math.Inf(-1) }
