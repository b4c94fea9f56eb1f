package strategy

import (
	"cmp"
	"math"
	"slices"
)

// A yield is profit per dollar of cost. Yields are grouped into bands, each about 9% above the previous.
const (
	bandsPerDoubling = 8
	minYield         = 1.0 / 64
	bandCount        = 24 * bandsPerDoubling
)

// offer is one plan's cost and profit. payout is what its prompt pays for a correct answer.
type offer struct{ cost, profit, payout float64 }

// demand is how much a set of prompts would spend at each yield.
type demand struct {
	// Selective is for a strategy that may skip a prompt: each dollar is spent only if its own yield is high enough.
	Selective [bandCount]float64 `json:"selective"`
	// Other strategies take each prompt on at least its cheapest plan, and only an upgrade must meet the yield.
	BaseCost   float64            `json:"baseCost"`
	BaseProfit float64            `json:"baseProfit"`
	Upgrades   [bandCount]float64 `json:"upgrades"`
}

func (d *demand) scale(by float64) {
	d.BaseCost, d.BaseProfit = d.BaseCost*by, d.BaseProfit*by
	for b := range bandCount {
		d.Selective[b] *= by
		d.Upgrades[b] *= by
	}
}

// add counts one prompt's offers.
func (d *demand) add(offers []offer) {
	if len(offers) == 0 {
		return
	}
	addUpgradeSteps(&d.Selective, offer{}, offers)
	base := slices.MinFunc(offers, func(a, b offer) int { return cmp.Compare(a.cost, b.cost) })
	if base.profit <= 0 {
		base = offer{}
	}
	d.BaseCost, d.BaseProfit = d.BaseCost+base.cost, d.BaseProfit+base.profit
	addUpgradeSteps(&d.Upgrades, base, offers)
}

// addUpgradeSteps follows the upper convex hull of offers from the given one, and adds each step's cost to the band of its yield.
func addUpgradeSteps(spend *[bandCount]float64, from offer, offers []offer) {
	for {
		next, best := from, 0.0
		for _, o := range offers {
			if o.cost > from.cost && o.profit-from.profit > best*(o.cost-from.cost) {
				next, best = o, (o.profit-from.profit)/(o.cost-from.cost)
			}
		}
		if best == 0 {
			return
		}
		spend[int(min(max(math.Log2(best/minYield)*bandsPerDoubling, 0), bandCount-1))] += next.cost - from.cost
		from = next
	}
}

// bandLowerBounds holds the minimum yield of each band, and the upper bound of the last.
var bandLowerBounds = func() (floors [bandCount + 1]float64) {
	for b := range floors {
		floors[b] = minYield * math.Exp2(float64(b)/bandsPerDoubling)
	}
	return floors
}()

// findClearingPrice allocates budget to the highest yields first, over the demand of open plus mixScale times mix,
// and returns the yield at which it is exhausted.
func findClearingPrice(open, mix *demand, mixScale, budget float64, selective bool) budgetPrice {
	now, later := &open.Selective, &mix.Selective
	var cost, profit float64
	if !selective {
		now, later = &open.Upgrades, &mix.Upgrades
		cost, profit = open.BaseCost+mixScale*mix.BaseCost, open.BaseProfit+mixScale*mix.BaseProfit
	}
	for b := bandCount - 1; b >= 0; b-- {
		spend, low, high := now[b]+mixScale*later[b], bandLowerBounds[b], bandLowerBounds[b+1]
		// Without selection, exhausting the budget early forgoes the day's last prompts, which have the average yield.
		// So an upgrade is still worthwhile if its yield exceeds the average.
		if !selective && cost > budget && profit >= cost*low {
			return budgetPrice{min(profit/cost, high), budget * profit / cost}
		}
		if spend > 0 && cost+spend > budget && (selective || profit >= cost*low) {
			share := (budget - cost) / spend
			price := high - share*(high-low)
			if now[b] > 0 { // within a band, prefer an open prompt to a forecast one
				price = low
			}
			return budgetPrice{price, profit + share*spend*low}
		}
		cost, profit = cost+spend, profit+spend*low
	}
	return budgetPrice{0, profit}
}
