# What Messages adds to ../common/, and the common rows in its own words. docs/profiles.md describes each field.
source: Anthropic API reference and traffic
requirements:
  # Streams
  - id: events.schema
    says: Each event fits the schema of its type.
    level: must
    basis: stated
    place: Streaming, event types
    why: SDKs raise on a start without its content or usage, and Claude Code rejects one without its type and role.
    fix: Correct the field at the reported pointer.
  - id: events.named
    says: Every event has an `event:` line equal to its JSON `type`.
    level: must
    basis: stated
    place: Streaming, event types
    why: Anthropic's SDKs pick events by that line, and skip one without it in silence.
    fix: 'Write `event: TYPE` before each data line.'
  - id: events.start-first
    says: '`message_start` comes before every other message or block event.'
    level: must
    basis: stated
    place: Streaming, event flow
    why: SDKs raise, since they have no message to add to.
    fix: Send `message_start` as soon as the stream opens.
  - id: events.start-once
    says: '`message_start` is sent once.'
    level: must
    basis: stated
    place: Streaming, event flow
    why: The TypeScript SDK throws on a second one.
    fix: Remember that the message has started, whatever the upstream sends next.
  - id: blocks.indexed
    says: Blocks start with the indexes 0, 1, 2, each once.
    level: must
    basis: stated
    place: Streaming, event flow
    why: SDKs use the index as a list position, and Claude Code reports that the block is not found.
    fix: Number the blocks as you start them, and do not reuse the upstream's indexes.
  - id: blocks.open
    says: Every delta and stop names a block that has started and has not stopped.
    level: must
    basis: stated
    place: Streaming, event flow
    why: SDKs raise, and Claude Code drops the stream and asks again.
    fix: Send `content_block_start` before a block's first delta, and keep its index until its one stop.
  - id: blocks.delta-fits
    says: A delta's type fits its block.
    level: must
    basis: stated
    place: Streaming, delta types
    why: The Python SDK drops the delta in silence, Vercel's AI SDK raises, and Claude Code fails the turn.
    fix: Stop the block and start a new one whenever the kind of output changes.
  - id: blocks.stopped
    says: Every block stops before `message_delta`.
    level: must
    basis: stated
    place: Streaming, event flow
    why: Vercel's AI SDK runs a tool only when its block stops.
    fix: Send `content_block_stop` for each open block before the message ends.
  - id: blocks.one-at-a-time
    says: One block is open at a time.
    level: should
    basis: inferred
    place: Streaming, event flow
    why: The SDKs go by the index, but code that keeps one current block adds deltas to the wrong one.
    fix: Stop a block before starting the next, and hold back a second call until the first is whole.
  - id: chunks.not-cumulative
    says: A delta holds only new text.
    level: should
    basis: inferred
    place: Streaming, text delta
    why: Clients join deltas, so repeated text is shown again.
    fix: Send the difference from what was already sent.
  - id: finish.reached
    says: A `message_delta` with the stop reason comes before `message_stop`, unless the start held the whole message.
    level: must
    basis: stated
    place: Streaming, event flow
    why: Clients decide by the reason whether to run tools, go on or stop.
    fix: Send `message_delta` with `stop_reason` and `usage.output_tokens` after the last block.
  - id: finish.is-last
    says: No block event follows `message_delta`.
    level: must
    basis: stated
    place: Streaming, event flow
    why: The SDKs read on, but code that acts on the reason at once lacks part of the answer.
    fix: Hold `message_delta` until the last block has stopped.
  - id: finish.once
    says: '`message_delta` is sent once.'
    level: should
    basis: inferred
    place: Streaming, event flow
    why: A later one overwrites the reason and the counts.
    fix: Wait for the upstream's usage, and send it with the reason in one event.
  - id: stream.no-done-marker
    says: A stream holds no `[DONE]`.
    level: should
    basis: inferred
    place: Streaming, event flow
    why: It is not JSON, and the Python SDK raises on it when it has an `event:` line.
    fix: End with `message_stop`, and do not relay Chat's marker.
  - id: stream.frames-are-json
    says: Each data event is JSON.
    fix: Send keep-alives as `ping` events or as comments, and split upstream lines on CR and LF only.
  - id: stream.done
    says: A successful stream ends with `message_stop`.
    place: Streaming, event flow
    why: Without it Claude Code hangs, and the TypeScript SDK has no final message.
    fix: Send `message_stop` after `message_delta`, or an `error` event if the upstream failed.
  - id: stream.done-is-last
    says: No message, block or error event follows `message_stop`.
    place: Streaming, event flow
    why: Code that closes the message at the stop never sees later events.
    fix: Send `message_stop` once, after everything else.
  - id: stream.done-closed
    says: A blank line closes the `message_stop` event.
    fix: End the event with two line breaks.
  - id: stream.closes
    says: The body ends cleanly soon after `message_stop`.
    fix: Finish the response after that event.
  - id: response.media-type
    place: Messages, stream

  # Bodies and reasons
  - id: response.bounded
    place: Messages, max_tokens
  - id: body.json
    place: Message object
  - id: identity.filled
    place: Message object, id and model
  - id: identity.unique
    says: Message ids differ.
    place: Message object, id
    why: Tracing and caching tools merge messages that share an id.
  - id: content.no-markup
    place: Message object, content
  - id: finish.not-chat
    says: The stop reason is never Chat's `stop`, `length` or `tool_calls`.
    level: must
    basis: stated
    place: Message object, stop_reason
    why: Clients do not know these, so they neither run tools nor notice a cut.
    fix: Translate them to `end_turn`, `max_tokens` and `tool_use`.
  - id: finish.known
    says: The stop reason is one that the contract lists.
    level: should
    basis: stated
    place: Message object, stop_reason
    why: A tool loop does not run the calls, and other code takes the answer for finished.
    fix: Translate the backend's own reasons.
  - id: finish.sequence-key
    says: A message has the `stop_sequence` key.
    level: should
    basis: stated
    place: Message object, stop_sequence
    why: Anthropic always sends the key, and its document requires it.
    fix: Send null rather than leaving it out.
  - id: thinking.schema
    says: A thinking block has string `thinking`, and in a plain body a string `signature`.
    level: must
    basis: stated
    place: Extended thinking
    why: The Vercel AI SDK refuses the answer, and the block cannot be sent back.
    fix: Send both fields; the signature may be empty.
    when: the model thinks
    claims: [/content/*/thinking, /content/*/signature, /content_block/thinking, /content_block/signature,
      /delta/thinking, /delta/signature]
  - id: thinking.signed
    says: A streamed thinking block gets one `signature_delta`, last.
    level: should
    basis: stated
    place: Extended thinking, streaming
    why: A block that is sent back without its signature is refused.
    fix: Relay the upstream's signature, whole, just before the block stops.
    when: the model thinks

  # Usage
  - id: usage.schema
    says: '`input_tokens` and `output_tokens` are integers, and the cache counts are integers or null.'
    fix: Send both counts in a body and in `message_start`, and `output_tokens` in `message_delta`.
    claims: [/usage, /usage/*, /message/usage, /message/usage/*]
  - id: usage.details-within-totals
    says: Thinking tokens are within the output tokens.
  - id: usage.start-input
    says: '`message_start` has the real input count, or an estimate where the gateway is seen to relay.'
    level: should
    basis: inferred
    place: Streaming, event flow
    why: Clients that read the input count from the start get a wrong cost, and compact the history at the wrong time.
    fix: Count the prompt before the stream opens.
  - id: usage.output-never-falls
    says: The output count never falls within a stream.
    level: should
    basis: stated
    place: Streaming, event flow
    why: Counts are cumulative, so the last one is taken for the total.
    fix: Send the total so far, not the tokens since the last event.
  - id: usage.cache-once
    says: '`input_tokens` leaves out the tokens that the cache counts hold.'
    level: must
    basis: stated
    place: Prompt caching, usage
    why: Clients add the three counts, so they see a prompt up to twice its size.
    fix: Subtract cached tokens from a Chat or Responses upstream's input count.
    when: the gateway caches a prompt
  - id: accepts.count-tokens
    says: '`count_tokens` takes a request without `max_tokens`, or is not served at all.'
    level: must
    basis: stated
    place: Count tokens
    why: Claude Code sizes its tools and its history with it.
    fix: Validate it apart from /v1/messages, or answer 404.
  - id: count.positive
    says: A prompt is counted as more than 0 tokens.
    level: should
    basis: inferred
    place: Count tokens
    why: Clients never see the window fill up.
    fix: Count or estimate the prompt rather than send a placeholder.
    when: the gateway serves count_tokens
  - id: count.grows
    says: The count grows with `system` and with `tools`.
    level: should
    basis: stated
    place: Count tokens
    why: Claude Code sizes its tools by counting with and without them.
    fix: Count the messages, the system prompt and the tools.
    when: the gateway serves count_tokens
  - id: count.near
    says: The count is near the same prompt's count in an answer.
    level: should
    basis: inferred
    place: Count tokens
    why: Clients compact the history too early, or overrun the window.
    fix: Use the model's tokenizer, or estimate about four characters to a token.
    when: the gateway serves count_tokens

  # Limits
  - id: limits.cap
    says: Output tokens stay within `max_tokens`, unless the server runs tools of its own.
    place: Messages, max_tokens
  - id: limits.cap-with-reasoning
    says: Output tokens stay within `max_tokens` when the model thinks too.
    level: must
    basis: stated
    place: Messages, max_tokens
  - id: limits.length-at-cap
    says: An answer that the cap cuts off ends with `max_tokens`.
    place: Message object, stop_reason
    why: Clients take `end_turn` to mean that the answer is whole.
    fix: Report `max_tokens` when generation ends at the cap.
  - id: limits.stop
    place: Messages, stop_sequences
  - id: limits.stop-cuts-cleanly
    place: Messages, stop_sequences
  - id: limits.stop-named
    says: '`stop_sequence` names a requested sequence exactly when that is the stop reason.'
    level: must
    basis: stated
    place: Message object, stop_sequence
    why: Clients branch on which of their sequences was met.
    fix: Set the reason and the sequence together, and send null for any other reason.
  - id: limits.stop-reported
    says: An answer that meets a stop sequence ends with `stop_sequence`, and names the one that it met.
    level: should
    basis: stated
    place: Message object, stop_reason
    why: Clients take `end_turn` to mean that the model had no more to say.
    fix: Match the stops in the gateway if the backend does not say which one it met.
    when: a stop is met, in a run without a scripted upstream
  - id: refuses.missing-cap
    says: A request without `max_tokens` is refused.
    level: should
    basis: stated
    place: Messages, max_tokens
    why: The client's mistake buys an answer of any length.
    fix: Require `max_tokens`, and answer 400 without it.

  # Tools
  - id: tools.schema
    says: A call has string `id` and `name` and object `input`, in the start of its block too.
    place: Tool use
    fix: 'Send `input` as an object, and start a streamed call with `input: {}`.'
    claims: [/content/*/id, /content/*/name, /content/*/input, /content_block/id, /content_block/name,
      /content_block/input, /delta/partial_json]
  - id: tools.complete
    says: Each call has a non-empty id and name.
    place: Tool use
    fix: Generate an id where the backend gives none, and hold a call back until its name has come.
  - id: tools.id-form
    says: A call's id has only letters, digits, `_` and `-`.
    place: Tool use
    why: Anthropic refuses a history that holds any other id.
    fix: Replace the backend's id with one of this form, and map it back.
  - id: tools.arguments-json
    says: Joined `partial_json` is one JSON object, unless the cap cut it short.
    level: must
    basis: stated
    place: Streaming, input JSON delta
    fix: Relay every fragment once, in order.
  - id: tools.cut-reports-cap
    says: A streamed call that the cap cuts short ends with `max_tokens`.
    level: must
  - id: tools.arguments-fit
    why: The tool gets input that it did not declare, or none at all.
    fix: Relay the arguments that come with a call's first chunk, and constrain decoding to the schema.
  - id: tools.single
    says: With `disable_parallel_tool_use` there is one call at most.
    place: Messages, tool_choice
  - id: tools.choice
    says: '`none` gives no call, and `any` or `tool` gives that call.'
    place: Messages, tool_choice
  - id: tools.finish
    says: A direct call never ends with `end_turn`, and the reason `tool_use` comes with a call.
    level: must
    basis: stated
    place: Message object, stop_reason
    why: Agents run tools only on `tool_use`, and loop on one that has no call.
    fix: Derive the reason from the blocks in the answer.
    needs: tools

  # Requests
  - id: accepts.valid-requests
    says: Every listed field, role and content form is accepted, at its boundary values too, with any Unicode, a cap of
      1 and `?beta=true`.
    place: Messages, request body
  - id: accepts.tools
    place: Tool use
    fix: Accept a tool whose schema has no properties, and a user's turn that holds only results.
  - id: accepts.images
    place: Vision
    why: Vision clients send base64 images.
    fix: Pass image blocks through to the backend.
  - id: accepts.thinking
    says: Thinking blocks that are sent back unchanged are accepted, redacted and empty ones too.
    level: must
    basis: stated
    place: Extended thinking, tool use
    why: Clients send the whole turn back, so every conversation fails on its second request.
    fix: Pass each block and its signature on unchanged, in both directions.
    when: the model thinks
  - id: accepts.client-extras
    says: 'What Claude Code and the SDKs add is accepted: `anthropic-beta`, a newer `anthropic-version`,
      `metadata.user_id`, adaptive thinking, `context_management` and tool names of 128 characters.'
    level: should
    basis: inferred
    place: Messages, request body
    why: These clients send them with every request, and have no setting to stop.
    fix: Forward or ignore what you do not know, rather than refuse it.
  - id: refuses.missing-model
    place: Messages, model
  - id: prompt.all-used
    place: Messages, request body

  # Errors, keys and models
  - id: errors.envelope
    says: 'Every status of 400 or more has the JSON envelope: `type` is `error`, and `error` has a string `type` and
      `message`.'
    fix: 'Wrap every failure in `{"type": "error", "error": {...}}`, those of the framework and of any proxy too.'
  - id: errors.event-envelope
    fix: 'Send `event: error` with `{"type": "error", "error": {...}}`.'
  - id: errors.type-status
    says: An error's type fits its status, such as `not_found_error` for 404.
    level: should
    basis: stated
    place: Errors
    why: Applications choose by the type whether to retry, and what to tell the user.
    fix: Derive the type from the status.
  - id: auth.either-header
    says: The key is accepted in `x-api-key`, as a bearer token, and in both at once.
    level: must
    basis: stated
    place: Authentication
    why: Claude Code sends either or both, and SDK versions differ in which they send.
    fix: Read the key from both headers.
    needs: key
  - id: models.page
    says: 'A model list that is not in OpenAI''s form has Anthropic''s: `type`, `display_name` and `created_at` in each
      entry, and `has_more`, `first_id` and `last_id`.'
    level: should
    basis: stated
    place: Models, list
    why: SDKs page by these fields, and Claude Code shows the names.
    fix: Send every field, with the time in RFC 3339.
    when: the gateway lists its models in Anthropic's form
  - id: relay.request-intact
    place: Messages, request body
  - id: relay.answer-intact
    place: Message object
