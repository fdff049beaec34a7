extends: openai
drops: [features.logprobs]
limits:
  /temperature: {maximum: 1}
answers:
  refuses.hot-sampling: {to: [invalid bound /temperature], status: ["400"], code: temperature_too_high}
