// Package draw makes every random choice of the practice market: which task comes next, when, for what
// reward, and how the rivals respond. It does no I/O, so a simulation draws what the market would.
package draw

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/pack"
)

const (
	// InitialOfferCount is the number of offers when the market opens.
	InitialOfferCount = 12
	// MaxOpen is the limit on open prompts. Above it, the poster withdraws the oldest.
	MaxOpen = 200

	// rewardSigma is the standard deviation of a reward's logarithm: one in four is under half the median.
	rewardSigma   = 1.0
	tokenDecimals = 6
	bondedShare   = 1.0 / 3

	// A rival races for this share of new prompts, within raceWindow.
	racedShare = 0.06
	raceWindow = 100 * time.Millisecond
	// It attempts a prompt that is still open after minLateDelay, which leaves a person time to approve,
	// and then meanLateDelay on average.
	minLateDelay  = time.Minute
	meanLateDelay = 4 * time.Minute
)

var (
	bondRate   = decimal.New(5, -2)
	maxBondUSD = decimal.New(25, -2)
)

// Offer is one posting of a task.
type Offer struct {
	Task *pack.Task
	// At is the time since the market opened.
	At                 time.Duration
	RewardUSD, BondUSD decimal.Decimal
	// Rival is the one attempt that a rival makes, if the prompt is still open then. It is nil if none does.
	Rival *RivalAttempt
}

// RivalAttempt is a rival's attempt at an offer.
type RivalAttempt struct {
	// RivalIndex is the rival's index.
	RivalIndex int
	// After is the time since the posting.
	After time.Duration
	// Answer is one of the task's recorded answers.
	Answer pack.Answer
}

// Generator produces an endless sequence of offers. Every task appears once before any repeats.
type Generator struct {
	settings         config.Practice
	tasks            []pack.Task
	random           *rand.Rand
	order            []int // the tasks left in this pass
	initialQuantiles []int // the reward quantiles left for the initial offers
	at               time.Duration
}

// NewGenerator requires at least one task. The same tasks, settings and seed give the same offers.
func NewGenerator(tasks []pack.Task, settings config.Practice) *Generator {
	seed := rand.Uint64()
	if settings.Seed != nil {
		seed = *settings.Seed
	}
	random := rand.New(rand.NewPCG(seed, 0))
	return &Generator{settings: settings, tasks: tasks, random: random, initialQuantiles: random.Perm(InitialOfferCount)}
}

// Next returns the next offer. Arrivals are a Poisson process and rewards are log-normal. The initial
// rewards are evenly spaced quantiles, so they always include high and low ones.
func (d *Generator) Next() Offer {
	if len(d.order) == 0 {
		d.order = d.random.Perm(len(d.tasks))
	}
	offer := Offer{Task: &d.tasks[d.order[0]]}
	d.order = d.order[1:]

	isInitial := len(d.initialQuantiles) > 0
	if isInitial {
		quantile := (float64(d.initialQuantiles[0]) + 0.5) / InitialOfferCount
		d.initialQuantiles = d.initialQuantiles[1:]
		offer.RewardUSD = d.computeReward(math.Sqrt2 * math.Erfinv(2*quantile-1))
	} else {
		d.at += d.sampleDelay(float64(time.Minute) / d.settings.PromptsPerMinute)
		offer.At, offer.RewardUSD = d.at, d.computeReward(d.random.NormFloat64())
	}
	if d.random.Float64() < bondedShare {
		offer.BondUSD = decimal.Min(roundAmount(offer.RewardUSD.Mul(bondRate)), maxBondUSD)
	}
	offer.Rival = d.sampleRivalAttempt(offer.Task, isInitial)
	return offer
}

func (d *Generator) computeReward(deviations float64) decimal.Decimal {
	reward := d.settings.MedianRewardUSD.Mul(decimal.NewFromFloat(math.Exp(rewardSigma * deviations)))
	return decimal.Max(roundAmount(reward), decimal.New(1, -tokenDecimals))
}

func (d *Generator) sampleRivalAttempt(task *pack.Task, isInitial bool) *RivalAttempt {
	models, rivals := slices.Sorted(maps.Keys(task.Answers)), float64(d.settings.Rivals)
	if d.settings.Rivals == 0 || len(models) == 0 {
		return nil
	}
	attempt := &RivalAttempt{RivalIndex: d.random.IntN(d.settings.Rivals), Answer: task.Answers[models[d.random.IntN(len(models))]]}
	if !isInitial && d.random.Float64() >= math.Pow(1-racedShare, rivals) {
		attempt.After = time.Duration(d.random.Int64N(int64(raceWindow)))
	} else {
		attempt.After = minLateDelay + d.sampleDelay(float64(meanLateDelay)/rivals)
	}
	return attempt
}

// sampleDelay samples an exponential delay. It is capped so that a tiny rate cannot overflow a Duration.
func (d *Generator) sampleDelay(meanNanoseconds float64) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(min(d.random.ExpFloat64()*meanNanoseconds, float64(year)))
}

// roundAmount rounds an amount as a person would write it: to cents, or under ten cents to two digits.
func roundAmount(usd decimal.Decimal) decimal.Decimal {
	wholeDigits := int32(usd.NumDigits()) + usd.Exponent()
	return usd.Round(min(max(2-wholeDigits, 2), tokenDecimals))
}
