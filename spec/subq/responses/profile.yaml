# SubQ's clauses for Responses. They come from its page alone: no traffic has confirmed them.
drops:
  - accepts.catalog
  - models.lists-tested
  - accepts.custom-tools
  # The page does not list `max_output_tokens`, and has no status `incomplete`.
  - limits.cap
  - limits.cap-with-reasoning
  - limits.length-at-cap
  - limits.cut-item
  - tools.cut-reports-cap
  - stream.not-buffered
  # It says both that `input_tokens` counts this turn only, and that it counts the whole history.
  - state.previous-used
  # It promises the echo of fewer settings, and has no reasoning items.
  - echo.settings
  - reasoning.encrypted
  - relay.reasoning-returned
skip_cases:
  - chat.modes
  - chat.white-space
  - prompt.parts
  - reasoning.default
  - tools.typed
  # These rely on the cap or on `tool_choice`, which the page does not list.
  - limits.cap
  - tools.cut
  - responses.allowed-tools

features: [reasoning]
codes: {validation_error: 400, file_not_found: 404, response_not_found: 404, conversation_not_found: 404}
exhausted: [insufficient_quota, budget_exceeded, insufficient_credits]
optional: [/truncation, /user, /temperature, /top_p, /parallel_tool_calls]

answers:
  accepts.metadata: {to: [valid metadata *], status: ["200"]}
  accepts.bare-parts: {to: [valid bare-parts], status: ["200"]}
  accepts.continuation: {to: [valid continuation *], status: ["200"]}
  refuses.unknown-model: {status: [4XX]}
  refuses.metadata-limits: {to: [invalid metadata-limit *], status: [4XX]}
  refuses.metadata-values: {to: [invalid metadata-value *], status: ["400"], code: validation_error}
  refuses.file-without-id: {to: [invalid file-part *], status: ["400"], code: validation_error}
  refuses.unknown-file: {to: [invalid unknown-file], status: ["404"], code: file_not_found}
  refuses.unknown-previous: {status: ["404"], code: response_not_found}
  refuses.unknown-conversation: {to: [invalid unknown-conversation], status: ["404"], code: conversation_not_found}
  refuses.previous-with-conversation: {status: ["400"]}
  refuses.stray-tool-output: {to: [invalid stray-tool-output], status: [4XX]}

reference:
  default_effort: low
  malformed_code: validation_error
  broken_messages_code: validation_error
  hides_reasoning: true
  echoes_metadata: true
  keeps_conversations: true
