# A job is one ledger: a lone agent, or all the nodes of a fleet. A fault that the nodes share raises one alert.
groups:
  - name: autoagent-service
    rules:
      - alert: AutoagentDown
        expr: max by (job) (up{job=~"autoagent.*"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} cannot be scraped"
          description: "Start it, as bonds that are staked can be lost meanwhile. If it runs, see that the target is the address that `autoagent status` shows."

      - alert: AutoagentNodeDown
        expr: up{job=~"autoagent.*"} == 0 and on (job) up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: "The other nodes take over its attempts. Start it again, or take it out of the job."

      - alert: AutoagentLedgerUnreachable
        expr: autoagent_ledger_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its ledger"
          description: "It spends nothing until it can. Check the database, or the disk of the data directory."

      - alert: AutoagentUnhealthy
        expr: autoagent_healthy == 0 unless autoagent_ledger_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} runs, but cannot work"
          description: "Read the reason at http://{{ $labels.instance }}/healthz. If the loop has stopped, restart the service."

      - alert: AutoagentNoLeader
        expr: max by (job) (autoagent_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No node of {{ $labels.job }} is known to scan"
          description: "See that every node is in the job and reaches the database."

  - name: autoagent-money
    rules:
      - alert: AutoagentPaused
        expr: max by (job, reason) (autoagent_paused{reason!="operator"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has paused itself: {{ $labels.reason }}"
          description: "Find the cause in `autoagent attempts`, fix it, and run `autoagent resume`."

      - alert: AutoagentLeftPaused
        expr: max by (job) (autoagent_paused{reason="operator"}) == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.job }} has been paused by its operator for 6 hours"
          description: "Run `autoagent resume`, unless that is meant."

      - alert: AutoagentNearLossLimit
        expr: |
          max by (job, limit) (autoagent_limit_used_usd{limit=~"stopLossUsd|maxDrawdownUsd"} / autoagent_limit_usd) >= 0.8
          unless on (job) autoagent_state{state="PAUSED"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has lost {{ $value | humanizePercentage }} of {{ $labels.limit }}"
          description: "It pauses at 100%. `autoagent report` shows which market, category or model loses."

      - alert: AutoagentBudgetReached
        expr: max by (job) (autoagent_state{state="BUDGET_REACHED"}) == 1
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.job }} has used today's budget"
          description: "Work goes on at midnight. If the day made a profit, raise maxCostPerDayUsd with `autoagent config set`."

      - alert: AutoagentOverconfident
        expr: |
          max by (job) (
            sum by (job, instance) (delta(autoagent_calibration_predicted_passes[1d]) - delta(autoagent_calibration_passes[1d]))
            / (sum by (job, instance) (delta(autoagent_calibration_attempts[1d])) >= 30)
          ) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The last day's pass rate of {{ $labels.job }} is over 20 points below what it predicted"
          description: "Find the category or model that fails in `autoagent report`, and take it out of the config."

  - name: autoagent-work
    rules:
      - alert: AutoagentApprovalWaiting
        expr: max by (job) (autoagent_approvals_waiting) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} waits for approval"
          description: "Run `autoagent approvals`, and then `approve` or `deny`."

      - alert: AutoagentIdle
        expr: |
          max by (job) (max_over_time(autoagent_in_flight[5m])) == 0
          and sum by (job) (increase(autoagent_attempts_total[5m])) == 0
          and on (job) autoagent_state{state="RUNNING"} == 1
          unless on (job) autoagent_dry_run == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.job }} has found no work for 6 hours"
          description: "`autoagent status` counts the SKIPs by reason, and shows the nearest misses."

      - alert: AutoagentModelParked
        expr: max by (job, model) (autoagent_model_parked) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The model {{ $labels.model }} is out of credit, its key is refused, or its provider is down"
          description: "`autoagent status` has the provider's error. Add credit or fix the key if they ask for it. The agent takes the model up again once it answers."

      - alert: AutoagentModelFailing
        expr: |
          sum by (job, model) (increase(autoagent_model_requests_total{outcome=~"failed|rate_limited"}[15m]))
          / (sum by (job, model) (increase(autoagent_model_requests_total[15m])) >= 10) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.model }} fail"
          description: "Run `autoagent doctor`. If the provider limits your rate, lower maxConcurrent."

  - name: autoagent-markets
    rules:
      - alert: AutoagentMarketDown
        expr: max by (job, market) (autoagent_market_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The market {{ $labels.market }} cannot be scanned"
          description: "`autoagent status` has the error, and `autoagent doctor` tries the market's URLs."

      - alert: AutoagentMarketBlocked
        expr: max by (job, market) (autoagent_market_blocked) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing can be reserved on {{ $labels.market }}"
          description: "`autoagent status` says why. If the wallet is empty, it says what to send, and where."

      - alert: AutoagentMarketWarning
        expr: max by (job, market) (autoagent_market_warnings) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The market {{ $labels.market }} has a warning, such as a low balance"
          description: "Read it in `autoagent status`. Top the wallet up before it runs out."

      # The practice chain makes no block while nothing is sent.
      - alert: AutoagentChainStalled
        expr: max by (job, market) (autoagent_chain_head_age_seconds) > 120 unless on (job) autoagent_practice == 1
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "The chain of {{ $labels.market }} has shown no new block for {{ $value | humanizeDuration }}"
          description: "The RPC node lags, or the chain has halted. Add another provider to rpcUrls, and restart."

      - alert: AutoagentRPCFailing
        expr: |
          sum by (job, market, rpc) (increase(autoagent_rpc_requests_total{outcome!="ok"}[15m]))
          / (sum by (job, market, rpc) (increase(autoagent_rpc_requests_total[15m])) >= 10) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to RPC URL {{ $labels.rpc }} of {{ $labels.market }} fail"
          description: "Check that provider's quota and key, or put another in its place in rpcUrls and restart."
