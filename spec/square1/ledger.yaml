# Square1's clauses. A row with the id of one in ../openai/ledger.yaml overrides the fields that it gives.
source: Square1, Create a chat completion
requirements:
  - id: response.status
    says: The status is one that the document lists, and so never 502.
    level: must
    basis: stated
    place: Responses
  - id: response.headers
    level: must
    basis: stated
    place: 200, headers
    when: ''
  - id: finish.known
    says: A finish reason is `stop`, `length` or `tool_calls`.
    level: must
    basis: stated
    place: ChatCompletionResponse, finish_reason
  - id: stream.final-usage
    says: A stream reports usage unasked, after all content.
    level: must
    basis: stated
    place: 200, final frames
    why: Square1 clients cannot ask for it, and count their cost from it.
    fix: Send a usage chunk after the last delta.
  - id: stream.pings
    says: A stream is not silent for 12 s; a comment may fill any pause past 8 s.
    level: should
    basis: stated
    place: 200, keep-alive
    why: Proxies and clients close idle connections.
    fix: 'Write `: ping` while the upstream is idle.'
  - id: stream.pings-are-legal
    says: 'Clients ignore `: ping` anywhere in a stream.'
    level: must
    basis: stated
    place: 200, keep-alive
    unseen: It is the client's duty. No verdict depends on pings, and `wireproof serve --fault pings` sends them
      to test a client.
  - id: wellspring.schema
    claims: [/wellspring, /wellspring/*]
    says: A receipt fits its schema, dates included.
    level: must
    basis: stated
    place: WellspringBlock
    why: Clients show the quota from it.
    fix: Correct the field at the reported pointer, or omit the whole block.
    when: a receipt is sent
  - id: wellspring.beside-usage
    says: The receipt is a sibling of `usage`.
    level: must
    basis: stated
    place: WellspringBlock
    why: Clients look for it at the top level.
    fix: Move it to the top of the body or chunk.
    when: a receipt is sent
  - id: wellspring.is-last
    says: In a stream the receipt is the last frame before `[DONE]`, in the usage chunk or after it.
    level: must
    basis: stated
    place: 200, final frames
    why: Clients read the exact figures from the last frame.
    fix: Send the receipt after usage.
    when: a stream has a receipt
  - id: wellspring.present
    says: The receipt is best effort, but is not missing from all plain responses, or from all streams.
    level: should
    basis: inferred
    place: WellspringBlock
    why: Clients never learn the exact quota.
    fix: Find why the receipt fails in that mode.
  - id: wellspring.figures
    says: Used and remaining add up to 100, `request_pct` has 2 decimals, and `rpm.remaining` is within the limit.
    level: should
    basis: inferred
    place: WellspringPool
    why: Clients draw these figures as they are.
    fix: Derive remaining from used, and round to 2 decimals.
    when: a receipt is sent
  - id: wellspring.resets-agree
    says: '`resets_at` agrees with `resets_in_seconds`.'
    level: should
    basis: inferred
    place: WellspringPool
    why: Countdowns differ by which field a client reads.
    fix: Derive both from one instant, and mind the time zone.
    when: a receipt is sent
  - id: quota.headers-present
    says: A completion has every documented quota and request-id header.
    level: should
    basis: stated
    place: 200, headers
    why: Clients pace themselves by them.
    fix: Set them before the first byte of a stream too.
  - id: quota.headers-sane
    level: should
    basis: stated
    place: 200, headers
  - id: quota.headers-match-receipt
    says: On a plain response the percentages in the headers equal the receipt's, within rounding.
    level: must
    basis: stated
    place: 200, x-session-used-pct
    why: The contract calls both exact.
    fix: Write the headers after the request has been charged.
    when: a plain response has both a receipt and quota headers
  - id: quota.use-never-falls
    says: Use does not fall within one window.
    level: should
    basis: inferred
    place: WellspringPool
    why: Clients cannot tell how much is really left.
    fix: Read the figures from the store that the charge was written to.
    when: quota figures are sent
  - id: request-id.present
    says: Every response has `x-sq1-request-id`, errors included.
    level: must
    basis: stated
    place: 200, x-sq1-request-id
    why: Support cannot trace a request without it.
    fix: Set it in the outermost middleware, before authentication.
  - id: request-id.distinct
    says: '`x-request-id` differs from `x-sq1-request-id`.'
    level: must
    basis: stated
    place: 200, x-request-id
    why: They name different records.
    fix: Send the request log's own id.
    when: x-request-id is sent
  - id: request-id.unique
    says: Request ids are never repeated.
    level: should
    basis: inferred
    place: 200, x-sq1-request-id
    why: A repeated id leads to the wrong log entry.
    fix: Generate one for each request.
  - id: errors.code-status
    level: must
    basis: stated
    place: Responses 400 to 529
    when: ''
  - id: errors.resets-at
    says: '`session_exhausted`, `weekly_exhausted` and `abuse_cooldown` carry `resets_at` in ISO 8601.'
    level: must
    basis: stated
    place: ErrorResponse, resets_at
    why: Clients show a countdown from it.
    fix: Add `resets_at`, with its time zone, inside the error object.
    when: a quota is spent
  - id: errors.overload-hint
    says: The message of a 529 holds the seconds to wait.
    level: should
    basis: stated
    place: '529'
    why: It is the only hint that the contract gives.
    fix: Put the number in the message.
    when: the gateway answers 529
  - id: errors.daily-reset
    says: A model's daily cap resets at 09:00 KST.
    level: should
    basis: stated
    place: 429, model_quota_exceeded
    why: Clients schedule their retry by it.
    fix: Send the next midnight UTC as `resets_at`.
    when: model_quota_exceeded comes with resets_at
  - id: errors.efforts-listed
    says: The refusal of an effort lists the values that the model accepts.
    level: must
    basis: stated
    place: ChatCompletionRequest, reasoning_effort
    why: It is the only place where clients can learn them.
    fix: Name the accepted values in the message.
    needs: reasoning
  - id: errors.in-korean
    says: Messages meant for users are in Korean.
    level: should
    basis: stated
    place: ErrorResponse, message
    unseen: Nothing marks which messages are meant for users, so wording is never matched.
  - id: auth.key-required
    says: No key, a malformed key and a wrong key each get 401 `invalid_api_key`.
    level: must
    basis: stated
    place: '401'
  - id: auth.catalog-needs-key
    level: must
    basis: stated
    place: bearerAuth
    when: the gateway lists its models
  - id: accepts.legacy-key
    says: A legacy `ws-` key is still valid.
    level: must
    basis: stated
    place: bearerAuth
    why: Older integrations are locked out.
    fix: Accept both key prefixes.
    needs: legacy-key
  - id: accepts.catalog
    level: must
    basis: stated
    place: ChatCompletionRequest, model
  - id: accepts.huge-cap
    says: A huge `max_tokens` is clamped and answered.
    level: must
    basis: stated
    place: ChatCompletionRequest, max_tokens
    why: Clients send one large cap to every model.
    fix: Clamp it to the model's `max_output_tokens`.
  - id: accepts.tool-limits
    says: 128 tools are accepted, and so is a name of 64 characters.
    level: must
    basis: stated
    place: ChatCompletionRequest, tools
    why: Clients with many tools work up to the stated limits.
    fix: Make both limits inclusive.
    needs: tools
  - id: accepts.listed-efforts
    says: Each effort that the refusal lists is accepted.
    level: must
    basis: stated
    place: ChatCompletionRequest, reasoning_effort
    why: Clients choose from that list.
    fix: Build the message and the check from one list.
    needs: reasoning
  - id: accepts.unlisted-fields
    says: A field outside the contract is ignored or refused with 400.
    level: should
    basis: inferred
    place: Description, accepted request fields
    why: OpenAI clients send such fields by default.
    fix: Ignore the field, or answer 400 with the envelope.
  - id: accepts.byok
    says: A model named `@provider/model` or `@provider:label/model` is served with the user's own credential.
    level: must
    basis: stated
    place: Description, BYOK model syntax
    why: Users cannot reach their own provider.
    fix: Parse the optional label, and allow slashes in the model's name.
    needs: byok-model
  - id: refuses.bad-json
    says: A body that is not JSON gets 400 `invalid_json`.
    level: must
    basis: stated
    place: '400'
  - id: refuses.broken-messages
    says: Missing messages, a wrong type, a bad role or a tool result without its id gets 400 `invalid_messages`.
    level: must
    basis: stated
    place: '400'
    why: Clients branch on the code.
    fix: Validate messages before the request goes upstream.
  - id: refuses.unknown-model
    says: An unknown model gets 400 `model_not_found`, not 404.
    level: must
    basis: stated
    place: '400'
  - id: refuses.embedding-model
    says: An embedding model gets 400 `model_not_chat`.
    level: must
    basis: stated
    place: '400'
    why: The code sends the client to the right endpoint.
    fix: Check the model's kind before routing.
    needs: embeddings
  - id: refuses.unsupported-tools
    says: Tools for a model without `supports_tools` get 400 `tools_not_supported`.
    level: must
    basis: stated
    place: ChatCompletionRequest, tools
    why: Silently dropped tools give prose where a call was needed.
    fix: Check the capability before routing.
    needs: toolless-model
  - id: refuses.bad-effort
    says: An effort that the model does not accept gets 400 `invalid_reasoning_effort`.
    level: must
    basis: stated
    place: ChatCompletionRequest, reasoning_effort
    why: An ignored effort changes the cost without notice.
    fix: Check the value against the model's own list.
    needs: reasoning
  - id: refuses.tool-limits
    says: 129 tools are refused, and so is a name of 65 characters or with other characters.
    level: must
    basis: stated
    place: ChatCompletionRequest, tools
    why: The upstream refuses them later, and less clearly.
    fix: Check the count, and match the whole name against the pattern.
    needs: tools
  - id: refuses.long-input
    says: Input past the model's window gets 400 `input_too_long`.
    level: must
    basis: stated
    place: '400'
  - id: refuses.bad-byok
    says: A malformed BYOK name, or a made-up provider, gets a 4xx.
    level: must
    basis: inferred
    place: Description, BYOK model syntax
    why: The request would be paid from the wrong pool.
    fix: Refuse what names no registered credential.
  - id: tools.id-form
    says: A call's id is `call_` and 32 hex digits.
    level: must
    basis: stated
    place: ToolCall, id
    why: Clients may validate or store ids by that form.
    fix: Replace the upstream's ids in both modes.
  - id: tools.arguments-json
    level: must
    basis: stated
    place: ToolCall, arguments
  - id: tools.cut-reports-cap
    level: must
    basis: stated
    place: ToolCall, arguments
  - id: relay.cap-clamped
    says: The upstream receives `max_tokens` clamped to the model's limit.
    level: must
    basis: stated
    place: ChatCompletionRequest, max_tokens
    why: Real providers refuse a cap past their limit.
    fix: Clamp before you forward.
    needs: upstream
  - id: relay.reasoning-intact
    says: The model's reasoning text comes back in `reasoning`.
    level: must
    basis: stated
    place: ChatCompletionResponse, reasoning
    why: Clients show it beside the answer.
    fix: Copy the upstream's reasoning into `reasoning`, in both modes.
    needs: upstream
    when: the model supports reasoning
  - id: relay.failure-status
    says: An upstream failure becomes a 500, never a 502 or the upstream's own 401.
    level: must
    basis: stated
    place: '500'
    why: Clients would blame their own key, or meet an undocumented status.
    fix: Map upstream failures to 500 `upstream_error`.
    needs: upstream
