package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/decisionstats"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/status"
)

const (
	stateKey = "alerts/memory"
	// After approvalBurst alerts about approvals, one alert in each approvalInterval lists all the new ones.
	approvalBurst    = 10
	approvalInterval = 2 * time.Minute
)

// cooldowns is the minimum time between two alerts about a condition that clears and recurs.
var cooldowns = map[config.Topic]time.Duration{
	config.TopicBudgetReached: 25 * time.Hour, // the longest day
	config.TopicParked:        time.Hour,
	config.TopicModelParked:   time.Hour,
	config.TopicLowBalance:    6 * time.Hour,
	config.TopicIdle:          24 * time.Hour,
}

// observation is a snapshot with its time.
type observation struct {
	At       time.Time
	Snapshot status.Snapshot
}

// AlertEvaluator raises each alert of a service once. Its state is in the ledger, so neither a
// restart nor a new leader repeats an alert. One goroutine owns it.
type AlertEvaluator struct {
	dispatcher *Dispatcher

	// idleSince is when the agent last started an attempt, or was last not RUNNING.
	idleSince     time.Time
	lastAttemptID int64
}

// evaluatorState records the alerts that have been raised.
type evaluatorState struct {
	// Revision is a compare-and-swap counter, so only one of two evaluators raises an alert.
	Revision int64                  `json:"revision"`
	Raised   map[string]raisedAlert `json:"told"`
	// Day is the date that the next summary covers.
	Day string `json:"day"`
	// LastApprovalID is the newest approval reported. BurstRefilledAt is when a full burst is allowed again.
	LastApprovalID  int64     `json:"approval"`
	BurstRefilledAt time.Time `json:"approvalsRested"`
}

type raisedAlert struct {
	Topic config.Topic `json:"topic"`
	At    time.Time    `json:"at"`
	// IsCleared means that the condition has ended since.
	IsCleared bool `json:"over"`
}

// condition is an active alert condition. Its alert is built only if it is new.
type condition struct {
	topic config.Topic
	// subject distinguishes it from other conditions of its topic.
	subject    string
	buildAlert func() (Alert, error)
}

var errStateConflict = errors.New("another evaluator changed the alert state")

// evaluate raises the alerts that are new in an observation. With no destination it records nothing, so one that is added later receives the active conditions.
func (e *AlertEvaluator) evaluate(ctx context.Context, s observation) error {
	l, cfg := e.dispatcher.ledger, e.dispatcher.getConfig()
	if len(listDestinations(cfg.Notify)) == 0 {
		e.idleSince = time.Time{}
		return nil
	}
	m := evaluatorState{Raised: map[string]raisedAlert{}}
	if _, err := kv.Get(ctx, l.DB, stateKey, &m); err != nil {
		return err
	}
	before := m
	before.Raised = maps.Clone(m.Raised)
	var alerts []Alert
	for _, find := range []func(context.Context, *evaluatorState, report) ([]Alert, error){e.findConditionAlerts, e.findApprovalAlerts, e.findSummaryAlerts} {
		found, err := find(ctx, &m, report{s, cfg})
		if err != nil {
			return err
		}
		alerts = append(alerts, found...)
	}
	if m.Day == before.Day && m.LastApprovalID == before.LastApprovalID && maps.Equal(m.Raised, before.Raised) {
		return nil
	}
	err := e.dispatcher.enqueueAlerts(ctx, alerts, func(tx *database.Tx) error {
		var stored evaluatorState
		if _, err := kv.Get(ctx, tx, stateKey, &stored); err != nil {
			return err
		} else if stored.Revision != m.Revision {
			return errStateConflict
		}
		next := m
		next.Revision++
		return kv.Set(ctx, tx, stateKey, next)
	})
	if errors.Is(err, errStateConflict) {
		return nil
	}
	return err
}

func (e *AlertEvaluator) findConditionAlerts(ctx context.Context, m *evaluatorState, r report) (alerts []Alert, err error) {
	conditions, err := e.listConditions(ctx, r)
	if err != nil {
		return nil, err
	}
	isActive := map[string]bool{}
	for _, c := range conditions {
		key := string(c.topic) + "/" + c.subject
		isActive[key] = true
		if raised, known := m.Raised[key]; known && (!raised.IsCleared || r.At.Sub(raised.At).Abs() < cooldowns[c.topic]) {
			continue
		}
		alert, err := c.buildAlert()
		if err != nil {
			return nil, err
		}
		alerts, m.Raised[key] = append(alerts, alert), raisedAlert{Topic: c.topic, At: r.At}
	}
	isBalanceUnknown := slices.ContainsFunc(r.Snapshot.Markets, func(m status.Market) bool { return !m.IsScanned })
	for key, raised := range m.Raised {
		switch {
		case isActive[key], raised.Topic == config.TopicLowBalance && isBalanceUnknown:
		case r.At.Sub(raised.At).Abs() >= cooldowns[raised.Topic]:
			delete(m.Raised, key)
		default:
			raised.IsCleared = true
			m.Raised[key] = raised
		}
	}
	return alerts, nil
}

func (e *AlertEvaluator) listConditions(ctx context.Context, r report) (found []condition, err error) {
	add := func(topic config.Topic, subject string, lines func() []string) {
		found = append(found, condition{topic, subject, func() (Alert, error) { return newAlert(topic, lines()...), nil }})
	}
	switch r.Snapshot.Status.State {
	case control.Paused:
		add(config.TopicPaused, r.Snapshot.Status.Reason, r.describePause)
	case control.BudgetReached:
		add(config.TopicBudgetReached, r.formatDate()+"/"+r.Snapshot.Status.Today.BudgetUSD.String(), r.describeBudgetReached)
	case control.Parked:
		add(config.TopicParked, "", r.describeAllParked)
	case control.Running, control.Stopped:
	}
	// If every model is parked, TopicParked covers them.
	if slices.ContainsFunc(r.cfg.Models, func(m config.Model) bool { _, parked := r.Snapshot.Status.Parked[m.Name]; return !parked }) {
		for _, model := range r.cfg.Models {
			if _, parked := r.Snapshot.Status.Parked[model.Name]; parked {
				add(config.TopicModelParked, model.Name, func() []string { return r.describeModelParked(model.Name) })
			}
		}
	}
	for _, m := range r.Snapshot.Markets {
		for _, shortfall := range m.Shortfalls {
			add(config.TopicLowBalance, fmt.Sprintf("%s/%s/%t", m.Name, shortfall.Asset, shortfall.IsBlocking), func() []string { return describeShortfall(m.Name, shortfall) })
		}
	}

	l := e.dispatcher.ledger
	last, err := l.LastAttemptID(ctx)
	if err != nil {
		return nil, err
	}
	if e.idleSince.IsZero() || last != e.lastAttemptID || r.Snapshot.Status.State != control.Running {
		e.idleSince, e.lastAttemptID = r.At, last
	}
	if idleDuration := r.At.Sub(e.idleSince); idleDuration >= r.cfg.Notify.IdleAfter {
		found = append(found, condition{config.TopicIdle, strconv.FormatInt(last, 10), func() (Alert, error) {
			stats, err := decisionstats.Read(ctx, l.DB)
			return newAlert(config.TopicIdle, r.describeIdle(idleDuration, stats)...), err
		}})
	}
	return found, nil
}

// findApprovalAlerts reports the new approvals of market attempts. A goal reports its own.
func (e *AlertEvaluator) findApprovalAlerts(ctx context.Context, m *evaluatorState, r report) (alerts []Alert, err error) {
	unreported, err := approvals.ListMarketApprovalsAfter(ctx, e.dispatcher.ledger.DB, m.LastApprovalID)
	if refillDelay := m.BurstRefilledAt.Sub(r.At); refillDelay < 0 || refillDelay > 2*approvalBurst*approvalInterval { // or the clock was set back
		m.BurstRefilledAt = r.At
	}
	for len(unreported) > 0 {
		allowed := approvalBurst - int((m.BurstRefilledAt.Sub(r.At)+approvalInterval-1)/approvalInterval)
		if allowed <= 0 {
			break
		}
		batch := unreported[:1]
		if allowed == 1 {
			batch = unreported
		}
		alerts, unreported = append(alerts, newApprovalAlert(batch)), unreported[len(batch):]
		m.LastApprovalID, m.BurstRefilledAt = batch[len(batch)-1].ID, m.BurstRefilledAt.Add(approvalInterval)
	}
	return alerts, err
}

// findSummaryAlerts summarizes the last day on which the service ran, once that day has ended.
func (e *AlertEvaluator) findSummaryAlerts(ctx context.Context, m *evaluatorState, r report) ([]Alert, error) {
	ended := m.Day
	m.Day = r.formatDate()
	if ended == "" || ended >= m.Day {
		return nil, nil
	}
	profit, err := e.dispatcher.ledger.Reports().ReadProfit(ctx)
	return []Alert{newAlert(config.TopicDailySummary, r.summarizeDay(ended, profit.ByDay)...)}, err
}
