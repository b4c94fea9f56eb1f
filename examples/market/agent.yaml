autonomous: true # otherwise each reservation waits for `autoagent approve`
markets:
  - kind: directory
    practice: true # a verdict file moves no real money
    settings:
      path: tasks
models: # any OpenAI-compatible server; this is Ollama's default address
  - name: qwen3
    provider: openai
    baseUrl: http://127.0.0.1:11434/v1
    inputUsdPerMTok: 0
    outputUsdPerMTok: 0
