# Anthropic's conventions for Messages, which every profile follows on that protocol.
# docs/profiles.md describes each field.
protocol: messages
finish_reasons:
  - end_turn
  - max_tokens
  - stop_sequence
  - tool_use
  - pause_turn
  - refusal
  - model_context_window_exceeded
  - compaction
  - schema_enforcement_failed
efforts: [none, low, medium, high, xhigh, max]
codes: {}
exhausted: [billing_error, insufficient_quota, budget_exceeded]
tool_id: "[A-Za-z0-9_-]+"

drops:
  - usage.total-is-sum # there is no total
  - usage.reported # the schema requires usage
  - errors.code-status # an error has a type and no code
  - reasoning.none-spends-nothing # thinking that was not asked for is legal
  - limits.stop-spares-reasoning # the contract does not say whether a stop ends thinking
  - features.response-format # structured output is no part of the contract

# Left out to keep a run within 60 completions. The first three have leaner cases for this protocol.
skip_cases: [limits.stop, prompt.parts, reasoning.default, tools.typed, chat.white-space, chat.modes]

limits:
  /messages: {minItems: 1}
  /temperature: {minimum: 0, maximum: 1}
  /top_p: {minimum: 0, maximum: 1}
  /tools/*/name: {maxLength: 128}

# Never drawn: they change the price or what runs, or a case of their own sends them.
hold_back:
  - /thinking
  - /output_config
  - /context_management
  - /metadata
  - /service_tier
  - /container
  - /mcp_servers
  - /cache_control
  - /tools/*/strict
  - /tools/*/type
optional: [/temperature, /top_p, /top_k]

answers:
  accepts.catalog: {to: [valid catalog], status: ["200"]}
  accepts.tools: {to: [valid tools*], status: ["200"]}
  accepts.images: {to: [valid image], status: ["200"]}
  accepts.thinking: {to: [valid thinking sent back], status: ["200"]}
  accepts.client-extras: {to: [optional extra *], status: ["200"]}
  accepts.count-tokens: {to: [valid count], status: ["200", "404", "405"]}
  auth.either-header: {to: [valid key in *], status: ["200"]}
  accepts.valid-requests: {to: [valid *], status: ["200"]}
  auth.key-required: {to: [invalid key *], status: ["401"]}
  auth.catalog-needs-key: {to: [invalid catalog-without-key], status: ["401"]}
  refuses.bad-json: {to: [invalid not-json *], status: ["400"]}
  refuses.unknown-model: {to: [invalid unknown-model], status: ["400", "404"]}
  refuses.missing-model: {to: [invalid missing /model, invalid type /model], status: ["400", "404"]}
  refuses.missing-cap: {to: [invalid missing /max_tokens], status: ["400"]}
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
      - invalid missing /messages/*/content
    status: ["400"]
  refuses.unknown-path: {to: [invalid unknown-path], status: [3XX, 4XX]}
