# yaml-language-server: $schema=agent.schema.json
# autoagent's settings. As shipped, they run the practice market: play money and stand-in models,
# with no account, key or network. docs/configuration.md lists every key.
#
# An edit to the strategy, limits, categories, models or alerts reaches a running agent within 2 seconds.

# Which prompts go first: PROFIT_MAX, SUCCESS_RATE, HIGH_REWARD, LOW_COMPUTE, PACED or CUSTOM.
strategy: PROFIT_MAX

# The most to spend in a day on models, tools and gas, win or lose.
maxCostPerDayUsd: 10.00

# Skip a prompt that pays less than this.
minimumRewardUsd: 1.00

# How many prompts to work on at once.
maxConcurrent: 5

# The kinds of prompt to take. Write `all` for every kind.
categories: [CODE, DATA]

# The most to spend on one prompt.
maxCostPerPromptUsd: 0.50

# Start no attempt while the open ones could take today's net loss past this.
# Pause until `autoagent resume` when the loss reaches it,
stopLossUsd: 2.00
# or after this many FAILs in a row.
pauseAfterFails: 5

# With false, the agent asks before it reserves or submits.
autonomous: true

# Where the prompts come from. docs/going-live.md leads from practice to a real market.
markets:
  - kind: practice
