# OpenAI's conventions for Responses. docs/profiles.md describes each field.
finish_reasons: [completed, incomplete, failed, cancelled]
efforts: [none, minimal, low, medium, high, xhigh, max]
codes: {insufficient_quota: 429}
exhausted: [insufficient_quota, budget_exceeded]

drops:
  # Responses has no stop sequences.
  - limits.stop
  - limits.stop-cuts-cleanly
  - limits.stop-spares-reasoning
  # OpenAI sends usage that is all zeros, so usage.both-counted asks for less.
  - usage.not-zero

# The cases in scenarios/responses/ and the rules that add a stream up cover these, within 60 completions.
skip_cases: [chat.modes, chat.white-space, prompt.parts, reasoning.default, tools.typed]

limits:
  /temperature: {minimum: 0, maximum: 2}
  /top_p: {minimum: 0, maximum: 1}
  /tools/*/name: {maxLength: 64}

# Never drawn: they change the price or what is stored, or a scenario of their own sends them.
hold_back:
  - /store
  - /background
  - /previous_response_id
  - /conversation
  - /include
  - /reasoning
  - /text
  - /metadata
  - /prompt_cache_key
  - /service_tier
optional: [/truncation, /user]

answers:
  accepts.catalog: {to: [valid catalog], status: ["200"]}
  accepts.tools: {to: [valid tools*], status: ["200"]}
  accepts.images: {to: [valid image], status: ["200"]}
  accepts.settings: {to: [valid settings*], status: ["200"]}
  accepts.custom-tools: {to: [valid custom-tools*], status: ["200"]}
  accepts.own-output: {to: [valid own-output], status: ["200"]}
  accepts.chained-results:
    to: [valid chained-result]
    status: ["200"]
    unless: [previous_response_not_found, response_not_found]
  accepts.valid-requests: {to: [valid *], status: ["200"]}
  auth.key-required: {to: [invalid key *], status: ["401"]}
  auth.catalog-needs-key: {to: [invalid catalog-without-key], status: ["401"]}
  refuses.bad-json: {to: [invalid not-json *], status: ["400"]}
  refuses.unknown-model: {to: [invalid unknown-model], status: ["400", "404"]}
  refuses.missing-model: {to: [invalid missing /model, invalid type /model], status: ["400", "404"]}
  refuses.long-input: {to: [invalid long-input], status: ["400", "413"]}
  refuses.unknown-previous: {to: [invalid unknown-previous], status: [4XX]}
  refuses.unstored-previous: {to: [invalid unstored-previous], status: [4XX]}
  refuses.unstored-fetch: {to: [invalid unstored-fetch], status: [4XX]}
  refuses.previous-with-conversation: {to: [invalid previous-with-conversation], status: [4XX]}
  # A fault deeper than these may be let through, but never answered with a 5xx.
  refuses.malformed:
    to:
      - invalid not-object *
      - invalid type /*
      - invalid missing /input
      - invalid type /input/*
      - invalid enum /input/*/role
    status: ["400"]
  refuses.unknown-path: {to: [invalid unknown-path], status: [3XX, 4XX]}
