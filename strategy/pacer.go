package strategy

import (
	"math"
	"time"
)

const (
	hoursPerDay = 24
	// sampleWindow is the approximate number of recent arrivals that the demand mix reflects.
	sampleWindow = 1000
	// dailyDecay is the fraction of an hour's statistics that is kept from one day to the next.
	dailyDecay = 0.85
	// listingLag is how long after its posting a prompt may first be seen and still count as an arrival, not as backlog.
	listingLag = 10 * time.Minute
	// surgeHours is the assumed duration of a busy or quiet period, and surgeArrivals the prior weight against one, in arrivals.
	surgeHours    = 4.0
	surgeArrivals = 80
	// hourlyPriorWeight is the weight, in observed hours, of the daily mean rate in each hour's rate.
	hourlyPriorWeight = 0.4
	// safetyDeviations is the number of standard deviations added to the forecast, since exhausting the budget early costs more than a surplus.
	safetyDeviations = 0.7
)

// arrivalStats holds the statistics of arriving prompts. It is persisted across restarts.
type arrivalStats struct {
	// Arrivals and ObservedHours are indexed by the number of whole hours left in the day.
	Arrivals      [hoursPerDay]float64 `json:"arrivals"`
	ObservedHours [hoursPerDay]float64 `json:"watched"`
	// Mix is the demand of recent arrivals, Count their number and PayoutSum the sum of their payouts.
	Mix       demand  `json:"mix"`
	Count     float64 `json:"count"`
	PayoutSum float64 `json:"stake"`
	// RecentArrivals and ExpectedArrivals are the actual and the predicted arrivals of the last few hours.
	RecentArrivals   float64 `json:"seen"`
	ExpectedArrivals float64 `json:"foreseen"`
}

// pacer computes the opportunity cost of a budget dollar: what it would earn later in the day.
type pacer struct {
	stats arrivalStats
	// open is the demand of the open prompts. Each round rebuilds it in nextOpen, which drops the closed ones.
	open, nextOpen demand

	now, previous, dayEnd time.Time
	offerBuffer           []offer
}

// budgetPrice is what the rest of today's budget is worth.
type budgetPrice struct {
	// perDollar is the profit that the last dollar is expected to earn. It is 0 when the budget is loose.
	perDollar float64
	dayProfit float64
}

// computeHourIndex counts hours backward from dayEnd, which needs no time zone.
func computeHourIndex(t, dayEnd time.Time) int {
	return (int(math.Ceil(dayEnd.Sub(t).Hours()))%hoursPerDay + 2*hoursPerDay - 1) % hoursPerDay
}

// advanceTime adds the time since the previous call to the observed hours.
func (p *pacer) advanceTime(now, dayEnd time.Time) {
	const maxGap = 7 * hoursPerDay * time.Hour
	p.previous = p.now
	if p.previous.IsZero() || now.Before(p.previous) || now.Sub(p.previous) > maxGap {
		p.previous = now
	}
	p.now, p.dayEnd = now, dayEnd
	f := &p.stats
	for t := p.previous; t.Before(now); {
		step := min(now.Sub(t), ((dayEnd.Sub(t)-1)%time.Hour+time.Hour)%time.Hour+1)
		hour, span := computeHourIndex(t, dayEnd), step.Hours()
		recent := math.Exp(-span / surgeHours)
		f.RecentArrivals, f.ExpectedArrivals = f.RecentArrivals*recent, f.ExpectedArrivals*recent+f.estimateHourlyRates()[hour]*span
		decay := math.Pow(dailyDecay, span)
		f.Arrivals[hour], f.ObservedHours[hour] = f.Arrivals[hour]*decay, f.ObservedHours[hour]*decay+span
		t = t.Add(step)
	}
}

// recordArrival counts a prompt that is seen for the first time.
func (p *pacer) recordArrival(postedAt time.Time, offers []offer) {
	if len(offers) == 0 || (!postedAt.IsZero() && postedAt.Before(p.previous.Add(-listingLag))) {
		return
	}
	f := &p.stats
	f.Arrivals[computeHourIndex(p.now, p.dayEnd)]++
	f.RecentArrivals++
	f.Mix.add(offers)
	f.Count++
	f.PayoutSum += offers[0].payout
	if f.Count >= sampleWindow {
		const decay = 0.9
		f.Mix.scale(decay)
		f.Count, f.PayoutSum = f.Count*decay, f.PayoutSum*decay
	}
}

// meanPayout returns the mean payment for a correct answer.
func (p *pacer) meanPayout() float64 { return p.stats.PayoutSum / max(p.stats.Count, 1) }

// estimateHourlyRates returns the expected number of arrivals in each hour.
func (f *arrivalStats) estimateHourlyRates() (rates [hoursPerDay]float64) {
	const priorHours = 1.0 / 12 // damps the rate of the first few arrivals
	var arrivals, watched float64
	for h := range hoursPerDay {
		arrivals, watched = arrivals+f.Arrivals[h], watched+f.ObservedHours[h]
	}
	mean := arrivals / (watched + priorHours)
	for h := range hoursPerDay {
		rates[h] = (f.Arrivals[h] + mean*hourlyPriorWeight) / (f.ObservedHours[h] + hourlyPriorWeight)
	}
	return rates
}

// forecastArrivals returns the number of further prompts to budget for today.
func (p *pacer) forecastArrivals() float64 {
	f := &p.stats
	rates := f.estimateHourlyRates()
	surge := (f.RecentArrivals+surgeArrivals)/(f.ExpectedArrivals+surgeArrivals) - 1
	surgeDecay := math.Exp(-1 / surgeHours)
	total := 0.7
	for left := min(p.dayEnd.Sub(p.now).Hours(), hoursPerDay+1); left > 0; {
		whole := math.Ceil(left) - 1
		total += rates[int(whole)%hoursPerDay] * (left - whole) * (1 + surge)
		left, surge = whole, surge*surgeDecay
	}
	return total + safetyDeviations*math.Sqrt(total)
}

// computeBudgetPrice returns the price at which the open and the forecast prompts would exactly exhaust budgetLeft.
func (p *pacer) computeBudgetPrice(budgetLeft float64, selective bool) budgetPrice {
	return findClearingPrice(&p.open, &p.stats.Mix, p.forecastArrivals()/max(p.stats.Count, 1), budgetLeft, selective)
}
