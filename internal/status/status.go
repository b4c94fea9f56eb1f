// Package status defines what a running agent reports about itself: events, snapshots and health.
// The log, the views, the metrics and the alerts all read these, and none of them can block the agent.
package status
