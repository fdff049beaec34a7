extends: openai
drops:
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
  - relay.refusal-returned
  - relay.bad-request-kept
  - relay.retry-after

key_prefix: sq-arca-
key_required: true
receipt_field: wellspring
request_id_header: x-sq1-request-id
unmetered_prefix: "@"
tool_id: "call_[0-9a-fA-F]{32}"
finish_reasons: [stop, length, tool_calls]
efforts: [none, low, high, max]

codes:
  invalid_json: 400
  invalid_messages: 400
  model_not_found: 400
  model_not_chat: 400
  tools_not_supported: 400
  invalid_reasoning_effort: 400
  input_too_long: 400
  invalid_api_key: 401
  geo_restricted: 403
  account_unlinked: 403
  legacy_account_upgrade_required: 403
  guest_expired: 403
  email_required: 403
  rate_limited: 429
  abuse_cooldown: 429
  session_exhausted: 429
  weekly_exhausted: 429
  model_quota_exceeded: 429
  upstream_error: 500
  maintenance: 503
  model_disabled: 503
  server_draining: 503
  model_overloaded: 529
exhausted: [abuse_cooldown, session_exhausted, weekly_exhausted, model_quota_exceeded]
resetting: [abuse_cooldown, session_exhausted, weekly_exhausted]

limits:
  /tools: {maxItems: 128}

answers:
  accepts.huge-cap: {to: [valid huge-cap], status: ["200"]}
  accepts.tool-limits: {to: [valid tool-limits], status: ["200"]}
  accepts.listed-efforts: {to: [valid listed-effort], status: ["200"]}
  accepts.legacy-key: {to: [valid legacy-key], status: ["200"]}
  accepts.byok: {to: [valid byok], status: ["200"]}
  auth.key-required: {code: invalid_api_key}
  refuses.bad-json: {code: invalid_json}
  refuses.unknown-model: {status: ["400"], code: model_not_found}
  refuses.missing-model: {status: ["400"]}
  refuses.long-input: {status: ["400"], code: input_too_long}
  refuses.broken-messages:
    to:
      - invalid missing /messages
      - invalid type /messages
      - invalid type /messages/*
      - invalid * /messages/*/role
      - invalid missing /messages/user/content
      - invalid type /messages/user/content
      - invalid missing /messages/tool/tool_call_id
    status: ["400"]
    code: invalid_messages
  refuses.embedding-model: {to: [invalid embedding-model], status: ["400"], code: model_not_chat}
  refuses.unsupported-tools:
    to: [invalid unsupported-tools]
    status: ["400"]
    code: tools_not_supported
    unless: [model_not_chat]
  refuses.bad-effort: {to: [invalid effort *], status: ["400"], code: invalid_reasoning_effort}
  refuses.tool-limits:
    to: [invalid bound /tools, invalid bound /tools/*/function/name, invalid pattern /tools/*/function/name]
    status: ["400"]
  refuses.bad-byok: {to: [invalid byok *], status: [4XX]}
  accepts.unlisted-fields: {to: [optional unlisted-fields], status: ["200", "400"]}
  relay.failure-status:
    to: [scripted status-401, scripted status-5*, scripted garbage-*]
    status: ["500"]

reference:
  efforts: [none, low, high]
  unknown_model_status: 400
  broken_messages_code: invalid_messages
  long_input_code: input_too_long
  most_tools: 128
  metered: true
