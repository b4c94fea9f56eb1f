dataDir: data
timezone: Asia/Kathmandu
autonomous: true
categories: [DATA]
maxConcurrent: 4
markets:
  - {kind: practice, seed: 6, promptsPerMinute: 120, rivals: 1}
