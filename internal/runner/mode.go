package runner

// mode lists the behaviours in which a run on a prompt differs from a goal.
type mode struct {
	// inOperatorWorkspace means that the files are the operator's and not a temporary copy. Actions then need
	// approval, credentials are masked, and commands may use the network or run in the background.
	inOperatorWorkspace bool
	// blocksWhileWaiting makes the run wait while it is paused or its model is parked. Otherwise it returns an error.
	blocksWhileWaiting bool
	// setsCostCap makes run.maxCostUsd the cap of the run's budget account.
	setsCostCap bool
	// endsWhenGatesPass ends the run without a final reply from the model.
	endsWhenGatesPass bool
	// endsOnUnusableReply ends a model's turn, instead of sending a continuation, after an invalid or repeated answer.
	endsOnUnusableReply bool
	// returnsMachineFaults returns an error such as a full disk to the caller, so that the model spends no rounds on it.
	returnsMachineFaults bool
	// exemptsFirstInput sends the first request even if its input exceeds run.maxTokens, since the quote priced it.
	exemptsFirstInput bool
}

var (
	promptMode = mode{endsOnUnusableReply: true, returnsMachineFaults: true, exemptsFirstInput: true}
	workerMode = mode{inOperatorWorkspace: true, blocksWhileWaiting: true}
)

func newGoalMode(goal Goal) mode {
	return mode{inOperatorWorkspace: true, blocksWhileWaiting: true, setsCostCap: true, endsWhenGatesPass: goal.Text == ""}
}
