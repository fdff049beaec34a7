# Requirements of every protocol. Each protocol's own ledger gives the source, and may override a row.
requirements:
  - id: response.status
    says: The status is one that the document lists for the operation.
    level: should
    basis: inferred
    place: Responses
    why: Clients branch on the documented statuses and treat others as unknown failures.
    fix: Map the case to a documented status, or add the status to the document.
  - id: response.media-type
    says: 'A request with `stream: true` gets text/event-stream, and every other response is JSON.'
    level: must
    basis: stated
    place: Chat, stream
    why: SDKs choose the parser of a plain body by Content-Type, and proxies choose by it whether to buffer a stream.
    fix: Set Content-Type from the request's `stream` field, and from nothing else.
  - id: response.headers
    says: Each documented header fits its schema.
    level: must
    basis: stated
    place: Response headers
    why: Applications that read these headers parse them as the documented types.
    fix: Send bare numbers where the document says integer or number, with no unit or percent sign.
    when: the document describes a response header
  - id: response.bounded
    says: A request with a small cap gets a body that ends within the size limit.
    level: must
    basis: inferred
    place: Chat, max_tokens
    why: An endless body exhausts the client's memory.
    fix: End the response when the model has finished.
  - id: response.decodable
    says: The body is in the encoding that its header declares.
    level: must
    basis: stated
    place: Content-Encoding
    why: HTTP clients raise a decoding error and lose the body.
    fix: Drop the upstream's Content-Encoding when you rewrite or decompress its body.
    source: RFC 9110
  - id: body.json
    says: A successful body is strict JSON in UTF-8, with no NaN or Infinity.
    level: must
    basis: stated
    place: Chat completion object
    why: Most JSON parsers refuse anything else.
    fix: Serialise with non-finite numbers disabled, and send nothing after the document.
  - id: body.no-error
    says: A 200 holds no error.
    level: must
    basis: inferred
    place: Errors
    why: Most SDKs raise only by status, so they take the failure for an answer and never retry.
    fix: Send failures with a status of 400 or more.
  - id: body.schema
    says: A successful body fits the document's schema.
    level: must
    basis: stated
    place: Response objects
    why: SDKs raise on many missing or mistyped fields, and pass the others on to the application.
    fix: Correct the field at the reported pointer.
  - id: identity.filled
    says: The id and the model are not empty.
    level: should
    basis: inferred
    place: Chat completion object, id and model
    why: Logs and billing are keyed on them.
    fix: Generate an id, and name the model that answered.
  - id: identity.unique
    says: Completion ids differ.
    level: should
    basis: stated
    place: Chat completion object, id
    why: Tracing and caching tools merge completions that share an id.
    fix: Use at least 64 random bits.
  - id: content.no-markup
    says: Content holds no template markup such as `<think>`.
    level: should
    basis: inferred
    place: Chat completion object, content
    why: Users see the markup as part of the answer.
    fix: Parse reasoning and tool calls out of the model's text in both modes.
  - id: usage.schema
    says: Usage fits the document's schema, with integer counts.
    level: must
    basis: stated
    place: Usage object
    why: Clients do arithmetic on these counts.
    fix: Send all three counts as integers; in a stream, send null until they are known.
    claims: [/usage, /usage/*]
  - id: usage.reported
    says: A plain completion reports its usage.
    level: should
    basis: inferred
    place: Chat completion object, usage
    why: Cost tracking depends on it.
    fix: Pass on the backend's counts.
  - id: usage.not-negative
    says: No count is negative.
    level: must
    basis: inferred
    place: Usage object
    why: Negative counts corrupt cost totals.
    fix: Do not use -1 for an unknown count.
  - id: usage.total-is-sum
    says: Total tokens equal prompt tokens plus completion tokens.
    level: must
    basis: stated
    place: Usage object, total_tokens
    why: Clients bill by either figure and expect them to agree.
    fix: Count reasoning within completion_tokens, and compute the total last.
  - id: usage.not-zero
    says: Text that was sent or produced is counted.
    level: should
    basis: inferred
    place: Usage object
    why: Zero counts hide the real cost.
    fix: Pass on the backend's counts rather than a placeholder.
  - id: usage.details-within-totals
    says: A detail such as reasoning or cached tokens is within its total.
    level: should
    basis: inferred
    place: Usage object, details
    why: Clients subtract details from totals.
    fix: Include each detail in the total that it belongs to.
    when: usage comes with details
  - id: limits.cap
    says: Completion tokens stay within `max_tokens` for each choice.
    level: must
    basis: stated
    place: Chat, max_tokens
    why: The cap is the client's only limit on cost.
    fix: Pass the cap to the backend, and count only the tokens delivered.
    when: the model answers without reasoning
  - id: limits.cap-with-reasoning
    says: Completion tokens stay within `max_tokens` when the model reasons too.
    level: should
    basis: inferred
    place: Chat, max_tokens
    why: Reasoning outside the cap is an unbounded cost.
    fix: Count reasoning against the cap.
    when: the model reasons
  - id: limits.length-at-cap
    says: An answer that the cap cuts off finishes with `length`.
    level: should
    basis: stated
    place: Chat completion object, finish_reason
    why: Clients take `stop` to mean that the answer is whole.
    fix: Report `length` when generation ends at the cap.
  - id: limits.stop
    says: Content never contains a stop sequence.
    level: must
    basis: stated
    place: Chat, stop
    why: Clients use stops to end a turn, and parse what comes before.
    fix: Match stops on the joined text, in both modes, and cut before the match.
  - id: limits.stop-cuts-cleanly
    says: Content ends just before the stop sequence, and loses nothing if the stop never comes.
    level: should
    basis: inferred
    place: Chat, stop
    why: Half a stop sequence, or a lost last word, corrupts parsed output.
    fix: Hold back text that may begin a stop, and flush it if generation ends first.
  - id: limits.stop-spares-reasoning
    says: A stop sequence in the model's reasoning does not end the answer.
    level: should
    basis: inferred
    place: Stop sequences
    why: The client gets an empty answer that looks complete.
    fix: Match stops on the visible text only.
    when: the model reasons
  - id: prompt.all-used
    says: Instructions, tool results and nested tool schemas each add to the input count.
    level: should
    basis: inferred
    place: Request body
    why: A part that is not counted was dropped, or a cache answered without looking at it. An agent then gets the same call again and again.
    fix: Forward the whole request, and key any cache on all of it.
    when: the gateway counts the prompt
  - id: stream.utf8
    says: A stream is valid UTF-8.
    level: must
    basis: stated
    place: Interpreting an event stream
    why: Clients show replacement characters or fail to decode.
    fix: Hold back an incomplete character until its last byte.
    source: HTML Standard, server-sent events
  - id: stream.frames-are-json
    says: Each data event is a JSON chunk or exactly `[DONE]`.
    level: must
    basis: stated
    place: Streaming
    why: SDKs parse every data event as JSON, and raise on anything else.
    fix: 'Send keep-alives as comments (`: ping`), and split upstream lines on CR and LF only.'
  - id: stream.done
    says: 'A successful stream ends with `data: [DONE]`.'
    level: must
    basis: stated
    place: Streaming
    why: Without it a client cannot tell a whole answer from a broken one.
    fix: Write the marker after the last chunk, or an error event if the upstream failed.
  - id: stream.done-is-last
    says: No chunk follows `[DONE]`.
    level: must
    basis: stated
    place: Streaming
    why: Most SDKs stop reading at the marker, so whatever follows it is lost.
    fix: Write usage and any other closing frame before the marker.
  - id: stream.done-closed
    says: A blank line closes the `[DONE]` event.
    level: should
    basis: stated
    place: Interpreting an event stream
    why: A strict parser discards an unclosed last event.
    fix: End the marker with two line breaks.
    source: HTML Standard, server-sent events
  - id: stream.no-stray-lines
    says: Every line is a field or a comment.
    level: should
    basis: inferred
    place: Interpreting an event stream
    why: Parsers drop other lines silently, so whatever they were meant to say is lost.
    fix: Start a comment with a colon, and data with `data:`.
    source: HTML Standard, server-sent events
  - id: stream.closes
    says: The body ends cleanly soon after `[DONE]`.
    level: must
    basis: inferred
    place: Streaming
    why: Vercel's AI SDK and others read to the end of the body, so they hang or raise.
    fix: Finish the response after the marker.
  - id: stream.not-buffered
    says: Frames arrive as they are produced, not in one burst.
    level: should
    basis: inferred
    place: Streaming
    why: Users wait for the whole answer, and idle timeouts fire.
    fix: Flush each frame, and turn off proxy buffering and gzip for text/event-stream.
  - id: stream.tolerates-framing
    says: Comments, any line ending, `id:` and `retry:` fields and any split of the bytes are legal.
    level: must
    basis: stated
    place: Interpreting an event stream
    rules: [stream.frames-are-json, stream.no-stray-lines]
    source: HTML Standard, server-sent events
  - id: twins.prompt-tokens
    says: A prompt is counted alike, streamed or not.
    level: should
    basis: inferred
    place: Usage object
    why: Cost should not depend on the mode.
    fix: Use the backend's count in both modes rather than an estimate.
    when: a stream reports usage
  - id: twins.no-garbling
    says: A stream has no U+FFFD that its plain twin lacks.
    level: should
    basis: inferred
    place: Streaming
    why: Characters that span tokens reach the user as replacement marks.
    fix: Decode incrementally instead of token by token.
  - id: twins.no-text-lost
    says: A stream loses none of the text that the same answer has when plain.
    level: should
    basis: inferred
    place: Streaming
    why: Users get an answer with words missing, and pay for them.
    fix: Flush held-back text, and relay every content delta.
  - id: tools.schema
    says: Tool calls fit the schema; each delta has an `index`, and `arguments` is a string.
    level: must
    basis: stated
    place: Tool calls
    why: Clients cannot assemble or run the call.
    fix: Wrap name and arguments in `function`, and encode the arguments as JSON text.
    needs: tools
    when: the model calls a tool
    claims: ["*/tool_calls*"]
  - id: tools.complete
    says: Each call has a non-empty id, type and name.
    level: must
    basis: stated
    place: Tool calls
    why: A result cannot be sent back without the id.
    fix: Generate an id where the backend gives none, and set `type` to `function`.
    needs: tools
    when: the model calls a tool
  - id: tools.id-form
    says: A call's id is more than its position number, and has 64 characters at most.
    level: should
    basis: inferred
    place: Tool calls
    why: Numbers collide across the turns of one conversation, and other providers refuse a history with a longer id.
    fix: Generate a random id for each call.
    needs: tools
    when: the model calls a tool
  - id: tools.ids-distinct
    says: The calls of one answer have different ids.
    level: must
    basis: inferred
    place: Tool calls
    why: Results cannot be told apart, and Pydantic AI raises.
    fix: Generate a random id for each call.
    needs: tools
    when: the model makes several calls
  - id: tools.ids-fresh
    says: A call's id was not used in an earlier answer.
    level: should
    basis: inferred
    place: Tool calls
    why: A history then holds two calls with one id, and their results cannot be told apart.
    fix: Generate a random id for each call.
    needs: tools
    when: the model calls a tool
  - id: tools.arguments-once
    says: Fragments of the arguments are not sent twice.
    level: must
    basis: inferred
    place: Tool calls, streaming
    why: The joined arguments are not JSON.
    fix: Send only the new fragment, and no closing copy of the whole.
    needs: tools
    when: the model calls a tool
  - id: tools.arguments-json
    says: Arguments hold one JSON object, unless the cap cut them short.
    level: should
    basis: inferred
    place: Tool calls
    why: Clients parse them before they run the tool.
    fix: Send `{}` for a tool without parameters, and relay every fragment.
    needs: tools
    when: the model calls a tool
  - id: tools.cut-reports-cap
    says: A call that the cap cuts short is reported as cut by the cap.
    level: should
    basis: inferred
    place: Tool calls
    why: A client takes the call for a whole one, and fails to parse its arguments.
    fix: Let the cap decide the reason for ending, before the presence of a call does.
    needs: tools
    when: the cap ends within a call
  - id: tools.arguments-fit
    says: Arguments fit the tool's schema.
    level: should
    basis: inferred
    place: Tool calls
    why: The tool gets input that it did not declare.
    fix: Constrain decoding to the schema.
    needs: tools
    when: the model calls a tool
  - id: tools.declared
    says: A call names a declared tool.
    level: should
    basis: inferred
    place: Tool calls
    why: The client has no such function.
    fix: Strip template tokens from the name.
    needs: tools
    when: the model calls a tool
  - id: tools.single
    says: 'With `parallel_tool_calls: false` there is one call at most.'
    level: should
    basis: stated
    place: Chat, parallel_tool_calls
    why: The client can handle only one.
    fix: Pass the field to the backend.
    needs: tools
    when: the model calls a tool
  - id: tools.choice
    says: '`none` gives no call, and `required` or a named choice gives that call.'
    level: must
    basis: stated
    place: Chat, tool_choice
    why: Clients rely on a forced call for structured output.
    fix: Enforce `tool_choice`, or refuse values that the backend cannot keep.
    needs: tools
  - id: accepts.valid-requests
    says: Every listed field, role and content form is accepted, at its boundary values too, with any Unicode.
    level: must
    basis: stated
    place: Chat, request body
    why: A client that follows the contract is turned away.
    fix: Loosen the validation that refused this request.
  - id: accepts.tools
    says: Tools are accepted with and without parameters, and so is a tool's result as the next turn.
    level: must
    basis: stated
    place: Chat, tools
    why: Agent loops break on their first or second request.
    fix: Accept a tool with no `parameters`, and an assistant message with null content.
    needs: tools
  - id: accepts.images
    says: An inline image is accepted by a model that supports images.
    level: must
    basis: stated
    place: Chat, image parts
    why: Vision clients send `data:` URIs.
    fix: Pass image parts through to the backend.
    needs: images
  - id: accepts.catalog
    says: The model list is served.
    level: should
    basis: stated
    place: Models, list
    why: Clients discover models from it.
    fix: Serve GET /v1/models.
  - id: errors.envelope
    says: Every status of 400 or more has the JSON envelope, with a string `message` and `type`, and `code` as
      documented.
    level: must
    basis: stated
    place: Errors
    why: Applications show and branch on these fields, and Pydantic AI picks its class of error by the code.
    fix: 'Wrap every failure in `{"error": {...}}`, those of the framework and any proxy too, and keep `code`
      a string.'
  - id: errors.event-envelope
    says: An error event in a stream has the same envelope.
    level: should
    basis: inferred
    place: Errors, streaming
    why: It gives the application a message to show and a code to act on.
    fix: 'Send `data: {"error": {...}}`.'
    when: a stream fails
  - id: errors.code-status
    says: A documented error code comes with its own status.
    level: must
    basis: stated
    place: Errors
    why: Clients decide by the status whether to retry.
    fix: Use the status that the contract pairs with the code.
    when: an error has a documented code
  - id: errors.retry-after
    says: Retry-After, when sent, is seconds or an HTTP date.
    level: should
    basis: stated
    place: Retry-After
    why: A client that cannot read it falls back on a wait of its own, which may be too short.
    fix: Send whole seconds from now.
    when: an error has Retry-After
    source: RFC 9110
  - id: errors.no-internals
    says: An error message holds no stack trace, key hash or URL with a key.
    level: should
    basis: inferred
    place: Errors
    why: Messages end up in users' logs and on their screens.
    fix: Log the details, and send a short message.
  - id: errors.no-repeated-failure
    says: A valid request does not keep failing, by a 5xx, a cut or an error event, while the control request
      works.
    level: must
    basis: inferred
    place: Errors
    why: No retry can help the client.
    fix: Reproduce it with the curl line, and read the gateway's log.
  - id: errors.no-5xx-on-bad-input
    says: An invalid or unsupported request never gets a 5xx, or a 200 stream that holds the refusal.
    level: must
    basis: inferred
    place: Errors
    why: Clients retry a 5xx, and operators are paged for it.
    fix: Validate the request before you send the status line, and answer 400.
  - id: refuses.bad-json
    says: A body that is not JSON gets 400.
    level: should
    basis: inferred
    place: Errors
    why: The client learns that its own request is at fault.
    fix: Catch the parse error and answer 400.
  - id: refuses.malformed
    says: A body that is no object, broken messages or a field of the wrong type gets 400.
    level: should
    basis: inferred
    place: Errors
    why: A mistake that is silently accepted gives a wrong answer at full price.
    fix: Validate requests against the schema, and answer 400 rather than 422.
  - id: refuses.unknown-model
    says: An unknown model is refused.
    level: should
    basis: inferred
    place: Errors
    why: A typo is answered by some other model.
    fix: Check the model against the catalog.
  - id: refuses.missing-model
    says: A request without a model's name is refused.
    level: should
    basis: stated
    place: Chat, model
    why: Some other model answers.
    fix: Require `model` to be a string.
  - id: refuses.long-input
    says: Input past the context window is refused.
    level: should
    basis: inferred
    place: Errors
    why: A silently shortened prompt gives a wrong answer.
    fix: Count the prompt, and refuse it rather than cut it.
    needs: long-input
  - id: refuses.unknown-path
    says: An unknown path does not get a 200.
    level: should
    basis: inferred
    place: Errors
    why: A wrong base URL looks like success.
    fix: Answer 404.
  - id: auth.key-required
    says: No key, a malformed key and a wrong key each get 401.
    level: must
    basis: stated
    place: Authentication
    why: Anyone can spend the operator's quota, or clients misread a bad key.
    fix: Check the whole key before anything else, in both modes.
    needs: key
  - id: auth.catalog-needs-key
    says: The model list needs the key too.
    level: should
    basis: inferred
    place: Authentication
    why: It tells strangers what the gateway runs.
    fix: Put /v1/models behind the same check.
    needs: key
  - id: auth.key-not-echoed
    says: The API key appears nowhere in a response.
    level: must
    basis: inferred
    place: Authentication
    why: Responses are logged and shown to end users.
    fix: Never copy request headers into a response; mask keys in messages.
    needs: key
  - id: quota.headers-sane
    says: What remains is between 0 and the limit, percentages add up, and resets are seconds from now.
    level: should
    basis: inferred
    place: Rate-limit headers
    why: Clients pace themselves by these figures.
    fix: Send the limit with the remainder, and no epoch times or -1.
    when: rate-limit headers are sent
  - id: reasoning.none-spends-nothing
    says: With effort `none` the model spends no tokens on reasoning.
    level: should
    basis: inferred
    place: Chat, reasoning_effort
    why: Clients set it to bound cost and latency.
    fix: Pass the effort to the backend, or refuse `none`.
    when: the model accepts effort none
  - id: features.response-format
    says: JSON mode and a JSON schema are honoured or refused, not ignored.
    level: should
    basis: inferred
    place: Chat, response_format
    why: The client parses prose as JSON.
    fix: Constrain decoding, or answer 400.
    when: the gateway accepts response_format
  - id: concurrency.no-mixing
    says: Concurrent streams do not hold each other's text.
    level: must
    basis: inferred
    place: Streaming
    why: One user reads another's conversation.
    fix: Keep buffers for each request.
  - id: concurrency.works-after-abandon
    says: A request after an abandoned stream works.
    level: must
    basis: inferred
    place: Streaming
    why: Users press stop all the time.
    fix: Release slots and locks when the client disconnects.
