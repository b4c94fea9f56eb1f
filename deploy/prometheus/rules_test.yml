# promtool test rules rules_test.yml
# Each case lists all that fires, and has a neighbour that must stay quiet.
rule_files: [autoagent.rules.yml]
evaluation_interval: 1m

tests:
  - name: a lone agent and a fleet go down, and a restart is no fault
    interval: 1m
    input_series:
      - {series: 'up{job="autoagent", instance="a"}', values: 1 0x10}
      - {series: 'up{job="autoagent-fleet", instance="b"}', values: 1x11}
      - {series: 'up{job="autoagent-fleet", instance="c"}', values: 1 0x10}
      - {series: 'up{job="autoagent-restarted", instance="d"}', values: 1x8 0 0 1}
      - {series: 'up{job="node", instance="e"}', values: 0x11}
    promql_expr_test:
      - expr: &firing count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="AutoagentDown", job="autoagent"}', value: 1}
          - {labels: '{alertname="AutoagentNodeDown", job="autoagent-fleet", instance="c"}', value: 1}

  - name: a node without its ledger raises one alert, and a healthy follower none
    interval: 1m
    input_series:
      - {series: 'autoagent_ledger_up{job="f", instance="cut-off"}', values: 0x10}
      - {series: 'autoagent_healthy{job="f", instance="cut-off"}', values: 0x10}
      - {series: 'autoagent_ledger_up{job="f", instance="hung"}', values: 1x10}
      - {series: 'autoagent_healthy{job="f", instance="hung"}', values: 0x10}
      - {series: 'autoagent_leader{job="f", instance="hung"}', values: 1x10}
      - {series: 'autoagent_healthy{job="f", instance="follower"}', values: 1x10}
      - {series: 'autoagent_leader{job="f", instance="follower"}', values: 0x10}
      - {series: 'autoagent_leader{job="headless", instance="follower"}', values: 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="AutoagentLedgerUnreachable", job="f", instance="cut-off"}', value: 1}
          - {labels: '{alertname="AutoagentUnhealthy", job="f", instance="hung"}', value: 1}
          - {labels: '{alertname="AutoagentNoLeader", job="headless"}', value: 1}

  - name: a pause by a limit alerts at once, once for a fleet, and the operator's own only much later
    interval: 1m
    input_series:
      - {series: 'autoagent_paused{job="f", instance="a", reason="stop_loss"}', values: 1x30 0x400}
      - {series: 'autoagent_paused{job="f", instance="b", reason="stop_loss"}', values: 1x30 0x400}
      - {series: 'autoagent_paused{job="f", instance="a", reason="drawdown"}', values: 0x430}
      - {series: 'autoagent_paused{job="g", instance="c", reason="operator"}', values: 1x430}
    alert_rule_test:
      - alertname: AutoagentPaused
        eval_time: 0m
        exp_alerts:
          - exp_labels: {job: f, reason: stop_loss, severity: critical}
            exp_annotations:
              summary: "f has paused itself: stop_loss"
              description: "Find the cause in `autoagent attempts`, fix it, and run `autoagent resume`."
    promql_expr_test:
      - {expr: *firing, eval_time: 5h, exp_samples: []}
      - expr: *firing
        eval_time: 7h
        exp_samples: [{labels: '{alertname="AutoagentLeftPaused", job="g"}', value: 1}]

  - name: a loss limit warns before it pauses, and a spent budget is no loss
    interval: 1m
    input_series:
      - {series: 'autoagent_limit_usd{job="near", limit="stopLossUsd"}', values: 2x10}
      - {series: 'autoagent_limit_used_usd{job="near", limit="stopLossUsd"}', values: 1.7x10}
      - {series: 'autoagent_limit_usd{job="near", limit="maxDrawdownUsd"}', values: 6x10}
      - {series: 'autoagent_limit_used_usd{job="near", limit="maxDrawdownUsd"}', values: 1.7x10}
      - {series: 'autoagent_limit_usd{job="paused", limit="stopLossUsd"}', values: 2x10}
      - {series: 'autoagent_limit_used_usd{job="paused", limit="stopLossUsd"}', values: 2x10}
      - {series: 'autoagent_state{job="paused", state="PAUSED"}', values: 1x10}
      - {series: 'autoagent_state{job="paused", state="BUDGET_REACHED"}', values: 0x10}
      - {series: 'autoagent_limit_usd{job="spent", limit="maxCostPerDayUsd"}', values: 10x10}
      - {series: 'autoagent_limit_used_usd{job="spent", limit="maxCostPerDayUsd"}', values: 10x10}
      - {series: 'autoagent_state{job="spent", state="BUDGET_REACHED"}', values: 1x10}
    alert_rule_test:
      - alertname: AutoagentNearLossLimit
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: near, limit: stopLossUsd, severity: warning}
            exp_annotations:
              summary: near has lost 85% of stopLossUsd
              description: "It pauses at 100%. `autoagent report` shows which market, category or model loses."
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="AutoagentNearLossLimit", job="near", limit="stopLossUsd"}', value: 1}
          - {labels: '{alertname="AutoagentBudgetReached", job="spent"}', value: 1}

  - name: odds are doubted only on enough attempts, however many nodes report them
    interval: 1m
    input_series:
      - {series: 'autoagent_calibration_attempts{job="wrong", instance="a", predicted="0.9-1.0"}', values: 0+1x90}
      - {series: 'autoagent_calibration_predicted_passes{job="wrong", instance="a", predicted="0.9-1.0"}', values: 0+0.9x90}
      - {series: 'autoagent_calibration_passes{job="wrong", instance="a", predicted="0.9-1.0"}', values: 0+0.5x90}
      - {series: 'autoagent_calibration_attempts{job="right", instance="a", predicted="0.9-1.0"}', values: 0+1x90}
      - {series: 'autoagent_calibration_predicted_passes{job="right", instance="a", predicted="0.9-1.0"}', values: 0+0.9x90}
      - {series: 'autoagent_calibration_passes{job="right", instance="a", predicted="0.9-1.0"}', values: 0+0.8x90}
      - {series: 'autoagent_calibration_attempts{job="few", instance="a", predicted="0.9-1.0"}', values: 0 20x89}
      - {series: 'autoagent_calibration_predicted_passes{job="few", instance="a", predicted="0.9-1.0"}', values: 0 18x89}
      - {series: 'autoagent_calibration_passes{job="few", instance="a", predicted="0.9-1.0"}', values: 0x90}
      - {series: 'autoagent_calibration_attempts{job="few", instance="b", predicted="0.9-1.0"}', values: 0 20x89}
      - {series: 'autoagent_calibration_predicted_passes{job="few", instance="b", predicted="0.9-1.0"}', values: 0 18x89}
      - {series: 'autoagent_calibration_passes{job="few", instance="b", predicted="0.9-1.0"}', values: 0x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="AutoagentOverconfident", job="wrong"}', value: 1}]

  - name: idle means running with no work, where work can be too quick for a scrape to see
    interval: 1m
    input_series:
      - {series: 'autoagent_in_flight{job="idle"}', values: 0x400}
      - {series: 'autoagent_attempts_total{job="idle"}', values: 7x400}
      - {series: 'autoagent_state{job="idle", state="RUNNING"}', values: 1x400}
      - {series: 'autoagent_in_flight{job="quick"}', values: 0x400}
      - {series: 'autoagent_attempts_total{job="quick"}', values: 0x200 1x200}
      - {series: 'autoagent_state{job="quick", state="RUNNING"}', values: 1x400}
      - {series: 'autoagent_in_flight{job="dry"}', values: 0x400}
      - {series: 'autoagent_attempts_total{job="dry"}', values: 0x400}
      - {series: 'autoagent_state{job="dry", state="RUNNING"}', values: 1x400}
      - {series: 'autoagent_dry_run{job="dry"}', values: 1x400}
    promql_expr_test:
      - expr: *firing
        eval_time: 390m
        exp_samples: [{labels: '{alertname="AutoagentIdle", job="idle"}', value: 1}]

  - name: approvals that wait, and models that are parked or fail
    interval: 1m
    input_series:
      - {series: 'autoagent_approvals_waiting{job="a"}', values: 2x30}
      - {series: 'autoagent_approvals_waiting{job="answered"}', values: 0x24 1x5}
      - {series: 'autoagent_model_parked{job="a", model="broke"}', values: 1x30}
      - {series: 'autoagent_model_parked{job="a", model="good"}', values: 0x30}
      - {series: 'autoagent_model_requests_total{job="a", model="bad", outcome="ok"}', values: 0+1x30}
      - {series: 'autoagent_model_requests_total{job="a", model="bad", outcome="rate_limited"}', values: 0+3x30}
      - {series: 'autoagent_model_requests_total{job="a", model="good", outcome="ok"}', values: 0+9x30}
      - {series: 'autoagent_model_requests_total{job="a", model="good", outcome="failed"}', values: 0+1x30}
      - {series: 'autoagent_model_requests_total{job="a", model="rare", outcome="failed"}', values: 0x17 2x12}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="AutoagentApprovalWaiting", job="a"}', value: 1}
          - {labels: '{alertname="AutoagentModelParked", job="a", model="broke"}', value: 1}
          - {labels: '{alertname="AutoagentModelFailing", job="a", model="bad"}', value: 1}

  - name: markets and chains, where a practice chain may stand still
    interval: 1m
    input_series:
      - {series: 'autoagent_market_up{job="a", market="down"}', values: 0x30}
      - {series: 'autoagent_market_up{job="a", market="blip"}', values: 1x27 0x2}
      - {series: 'autoagent_market_blocked{job="a", market="empty"}', values: 1x30}
      - {series: 'autoagent_market_blocked{job="a", market="low"}', values: 0x30}
      - {series: 'autoagent_market_warnings{job="a", market="low"}', values: 1x30}
      - {series: 'autoagent_market_warnings{job="a", market="empty"}', values: 0x30}
      - {series: 'autoagent_chain_head_age_seconds{job="a", market="stalled"}', values: 0+60x30}
      - {series: 'autoagent_chain_head_age_seconds{job="a", market="low"}', values: 2x30}
      - {series: 'autoagent_chain_head_age_seconds{job="play", market="practice"}', values: 0+60x30}
      - {series: 'autoagent_practice{job="a"}', values: 0x30}
      - {series: 'autoagent_practice{job="play"}', values: 1x30}
      - {series: 'autoagent_rpc_requests_total{job="a", market="low", rpc="1", outcome="failed"}', values: 0+5x30}
      - {series: 'autoagent_rpc_requests_total{job="a", market="low", rpc="2", outcome="ok"}', values: 0+60x30}
      - {series: 'autoagent_rpc_requests_total{job="a", market="low", rpc="2", outcome="rejected"}', values: 0+2x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="AutoagentMarketDown", job="a", market="down"}', value: 1}
          - {labels: '{alertname="AutoagentMarketBlocked", job="a", market="empty"}', value: 1}
          - {labels: '{alertname="AutoagentMarketWarning", job="a", market="low"}', value: 1}
          - {labels: '{alertname="AutoagentChainStalled", job="a", market="stalled"}', value: 1}
          - {labels: '{alertname="AutoagentRPCFailing", job="a", market="low", rpc="1"}', value: 1}
