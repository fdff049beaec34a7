# The conventions that every other profile extends. docs/profiles.md describes each field.
protocol: chat
finish_reasons: [stop, length, tool_calls, content_filter, function_call]
efforts: [none, minimal, low, medium, high, xhigh, max]
codes: {insufficient_quota: 429}
exhausted: [insufficient_quota, budget_exceeded]

limits:
  /messages: {minItems: 1}
  /temperature: {minimum: 0, maximum: 2}
  /top_p: {minimum: 0, maximum: 1}
  /stop: {maxItems: 4}
  /tools/*/function/name: {maxLength: 64}

# Never drawn: they change the price or what is stored, or a scenario of their own sends them.
hold_back:
  - /max_completion_tokens
  - /n
  - /logprobs
  - /top_logprobs
  - /response_format
  - /stream_options
  - /reasoning_effort
  - /metadata
  - /store
  - /service_tier
  - /prompt_cache_retention
  - /messages/*/name
  - /messages/*/refusal
optional: [/seed, /presence_penalty, /frequency_penalty, /user]

answers:
  accepts.catalog: {to: [valid catalog], status: ["200"]}
  accepts.tools: {to: [valid tools*], status: ["200"]}
  accepts.images: {to: [valid image], status: ["200"]}
  accepts.embeddings: {to: [valid embeddings], status: ["200"]}
  accepts.defaults: {to: [optional defaults *], status: ["200"]}
  accepts.valid-requests: {to: [valid *], status: ["200"]}
  auth.key-required: {to: [invalid key *], status: ["401"]}
  auth.catalog-needs-key: {to: [invalid catalog-without-key], status: ["401"]}
  refuses.bad-json: {to: [invalid not-json *], status: ["400"]}
  refuses.unknown-model: {to: [invalid unknown-model], status: ["400", "404"]}
  refuses.missing-model: {to: [invalid missing /model, invalid type /model], status: ["400", "404"]}
  refuses.long-input: {to: [invalid long-input], status: ["400", "413"]}
  # A fault deeper than these may be let through, but never answered with a 5xx.
  refuses.malformed:
    to:
      - invalid not-object *
      - invalid type /*
      - invalid * /messages
      - invalid type /messages/*
      - invalid * /messages/*/role
      - invalid type /messages/*/content
      - invalid missing /messages/system/content
      - invalid missing /messages/user/content
      - invalid * /messages/tool/*
    status: ["400"]
  refuses.unknown-path: {to: [invalid unknown-path], status: [3XX, 4XX]}
