package runner

import "strconv"

// AttemptRunID is the ID of the run that executes an attempt.
func AttemptRunID(attemptID int64) string { return "attempt-" + strconv.FormatInt(attemptID, 10) }
