extends: openai
drops:
  - accepts.catalog
  - accepts.images
  - usage.only-when-asked
  - usage.counts-every-choice
  - features.n
  - features.logprobs
  - features.logprobs-complete
  - accepts.defaults
  - features.response-format
  - features.stream-usage
  - features.max-completion-tokens
  - features.developer-role
  - relay.options-forwarded
  - relay.reasoning-returned

features: [reasoning]
codes: {context_length_exceeded: 400, validation_error: 400}
hold_back: [/reasoning_effort, /metadata, /store, /stop, /tools, /tool_choice]
validated: [/metadata, /store]

answers:
  accepts.tools: {to: [valid tools*, optional tools]}
  accepts.stop: {to: [valid stop], status: ["200"]}
  accepts.files: {to: [valid files], status: ["200"]}
  accepts.file-id: {to: [valid file-id], status: ["200"]}
  accepts.metadata: {to: [valid metadata *], status: ["200"]}
  accepts.store-false: {to: [valid store-false], status: ["200"]}
  accepts.echoed-reasoning: {to: [valid echoed-reasoning], status: ["200"]}
  refuses.unknown-model: {status: [4XX]}
  refuses.zero-cap: {to: [invalid bound /max_tokens], status: [4XX]}
  refuses.huge-cap: {to: [invalid huge-cap], status: ["400"], code: context_length_exceeded}
  refuses.long-input: {status: ["400"], code: context_length_exceeded}
  refuses.bad-effort: {to: [invalid effort made-up], status: [4XX]}
  refuses.media-parts: {to: [invalid part *], status: [4XX]}
  refuses.metadata-limits: {to: [invalid metadata-limit *], status: [4XX]}
  refuses.metadata-values: {to: [invalid metadata-value *], status: ["400"], code: validation_error}

# From a third party's notes, not from SubQ's page: this model returns its reasoning, cannot turn it off, and takes
# only temperature 1.
models:
  "*subq-savant-*":
    efforts: [low, high, max]
    limits:
      /temperature: {minimum: 1, maximum: 1}

reference:
  default_effort: low
  malformed_code: validation_error
  broken_messages_code: validation_error
  clamps_cap: false
  hides_reasoning: true
  echoes_metadata: true
