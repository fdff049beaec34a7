# What Responses adds to ../../common/. docs/profiles.md describes each field.
source: OpenAI API reference and traffic
requirements:
  # The response object
  - id: response.schema
    says: 'A response has `id`, `object: "response"`, a numeric `created_at`, `model` and an `output` array, in
      `response.created` too.'
    level: must
    basis: stated
    place: Response object
    why: The official SDKs raise without `output`, and the Vercel AI SDK on a first event without `created_at` or `model`.
    fix: Send the same whole object in every event that has one.
    claims: [/id, /object, /created_at, /model, /output, /response/id, /response/object, /response/created_at,
      /response/model, /response/output]
  - id: status.schema
    says: A response has a known `status`.
    level: must
    basis: stated
    place: Response object, status
    why: Clients decide by it whether the answer is whole.
    fix: Translate the backend's reason for ending into `completed`, `incomplete` or `failed`.
    claims: [/status, /response/status]
  - id: status.finished
    says: A plain response is `queued` or `in_progress` only when `background` was asked for.
    level: must
    basis: inferred
    place: Response object, status
    why: The client did not ask to poll, so it never gets the answer.
    fix: Set the final status before you send the body.
  - id: status.details
    says: '`incomplete` has `incomplete_details.reason`, `failed` has `error`, and `completed` has neither.'
    level: must
    basis: stated
    place: Response object, incomplete_details and error
    why: Clients tell a cap from a filter by the reason, and take either field as a sign of failure.
    fix: Derive both fields from the same reason for ending as the status.
  - id: identity.created
    says: '`created_at` is in Unix seconds.'
    level: should
    basis: stated
    place: Response object, created_at
    why: Milliseconds read as dates far in the future.
    fix: Divide milliseconds by 1000.
  - id: items.schema
    says: Messages, calls and reasoning have an `id`; a message has the role `assistant` and parts; `output_text` has
      `text` and `annotations`; reasoning has a `summary` array.
    level: must
    basis: stated
    place: Response object, output
    why: Codex drops an item that it cannot parse, and the Vercel AI SDK raises.
    fix: Correct the field at the reported pointer. An array with nothing in it is `[]`.
    claims: [/output/*, /response/output/*, /item, /item/*, /part, /part/*]
  - id: items.ids-distinct
    says: The items of one response have different ids.
    level: should
    basis: inferred
    place: Response object, output
    why: Code that joins text by `item_id`, or refers to a stored item, cannot tell the items apart.
    fix: Generate an id for each item.
    when: a response has several items
  - id: limits.cut-item
    says: The message or call that the cap cuts off has the status `incomplete`.
    level: should
    basis: stated
    place: Response object, output
    why: Code that takes items one by one takes a cut one for whole.
    fix: Give the last item the status of the response.
    when: a response is incomplete at its cap
  - id: usage.details
    says: Usage has `input_tokens_details` and `output_tokens_details`.
    level: should
    basis: stated
    place: Usage object, details
    why: OpenAI's document requires both, and applications read cache hits and reasoning from them.
    fix: Send both objects, with zeros if need be.
  - id: usage.both-counted
    says: The input is counted when the output is, and the reverse. Usage that is all zeros is legal.
    level: should
    basis: inferred
    place: Usage object
    why: A zero beside a real count hides part of the cost.
    fix: Pass on both of the backend's counts.
  - id: echo.settings
    says: A response repeats the request's instructions, cap, sampling values, tools, tool choice, text format and
      metadata.
    level: should
    basis: stated
    place: Response object
    why: OpenAI's document requires several of these fields, and tracing tools read the settings from them.
    fix: Copy the settings into the response object.
  - id: errors.media-type
    says: An error has a JSON media type.
    level: should
    basis: inferred
    place: Errors
    why: The SDKs bear it, but code that chooses its parser by Content-Type shows the raw body.
    fix: Send errors as application/json.

  # Events
  - id: events.schema
    says: Each event is a JSON object with a `type`, and one of a known type has that type's fields.
    level: must
    basis: stated
    place: Streaming events
    why: The official SDKs look an event's item and part up by its indexes, and they and the Vercel AI SDK raise without them.
    fix: Correct the field at the reported pointer.
  - id: events.name-is-type
    says: An `event:` line equals its event's `type`.
    level: must
    basis: stated
    place: Streaming events
    why: Clients that dispatch on the line and those that dispatch on the field read different streams.
    fix: Write the line from the event's `type`.
  - id: events.named
    says: Each event has an `event:` line.
    level: should
    basis: stated
    place: Streaming events
    why: A browser's EventSource, and clients like it, dispatch on that line.
    fix: 'Write `event: TYPE` before each `data:` line.'
  - id: sequence.rises
    says: Sequence numbers rise.
    level: must
    basis: stated
    place: Streaming events, sequence_number
    why: The SDKs ignore the numbers, but an application resumes a stream by them.
    fix: Number all events from one counter.
  - id: sequence.counted
    says: Each event has a `sequence_number`, from 0 and without gaps.
    level: should
    basis: stated
    place: Streaming events, sequence_number
    why: OpenAI's document requires the field, and a gap reads as a lost event.
    fix: Number all events from one counter, after you have added or dropped any.

  # The order of events
  - id: lifecycle.created-first
    says: '`response.created` is the first event, and comes once.'
    level: must
    basis: stated
    place: Streaming events, response.created
    why: The official SDKs raise on any event before it, even a `keepalive`.
    fix: Keep the connection alive with comments until `response.created` has gone out.
  - id: lifecycle.starts-empty
    says: '`response.created` has `output: []`.'
    level: must
    basis: inferred
    place: Streaming events, response.created
    why: The official SDKs append each added item to that array, so every index is then off.
    fix: Announce each item with `response.output_item.added` only.
  - id: lifecycle.one-id
    says: The response keeps one id throughout its stream.
    level: must
    basis: stated
    place: Streaming events
    why: The official SDKs' `.stream()` helpers raise, and other code continues the conversation with the wrong id.
    fix: Create the id once for each response.
  - id: lifecycle.end-matches-status
    says: The terminal event is the one for the response's `status`.
    level: must
    basis: stated
    place: Streaming events
    why: Some clients go by the event and others by the status.
    fix: End with `response.completed`, `response.incomplete` or `response.failed`, as the status says.
  - id: lifecycle.marker-is-last
    says: '`[DONE]`, if it is sent, follows the terminal event.'
    level: must
    basis: inferred
    place: Streaming events
    why: The official SDKs stop reading at the marker.
    fix: Do not relay the marker of a Chat upstream.
  - id: lifecycle.error-then-failed
    says: An `error` event is followed by `response.failed`.
    level: should
    basis: inferred
    place: Streaming events, error
    why: Codex ignores a bare `error` event, and acts only on the code in `response.failed`.
    fix: End the stream with `response.failed`, with the same error in its response.
    when: a stream fails
  - id: lifecycle.failed-is-last
    says: No event follows `response.failed`.
    level: must
    basis: stated
    place: Streaming events, response.failed
    why: A client that reads on takes the failed response for a good one.
    fix: End the stream after the failure.
    when: a stream fails
  - id: items.added
    says: '`response.output_item.added` comes once for each item, before the item''s other events.'
    level: must
    basis: stated
    place: Streaming events, response.output_item.added
    why: The official SDKs and the Vercel AI SDK raise on a delta without its item.
    fix: Announce every item, the message after reasoning too.
  - id: items.indexed
    says: Items are added with `output_index` 0, 1, 2, and each event has its own item's index.
    level: must
    basis: stated
    place: Streaming events, output_index
    why: The official SDKs use the index as a list position.
    fix: Number the items of the response, not the upstream's calls or blocks.
  - id: items.steady
    says: An item's id, type, `call_id` and `name` never change.
    level: must
    basis: stated
    place: Streaming events, item_id
    why: The Vercel AI SDK joins text by `item_id`, and openai-node checks it.
    fix: Use the values of `response.output_item.added` in all the item's events.
  - id: items.done-is-last
    says: Nothing follows the done event of a text, a part or an item.
    level: must
    basis: stated
    place: Streaming events
    why: The Vercel AI SDK raises on what comes later, and Codex shows an item that is done twice two times.
    fix: Close a part only after its last delta, and close it once.
  - id: items.closed
    says: Messages, calls and reasoning get `response.output_item.done` before `response.completed`.
    level: must
    basis: stated
    place: Streaming events, response.output_item.done
    why: Codex takes its items from that event alone.
    fix: Close every item before the terminal event.
  - id: parts.added
    says: A content or summary part is added once, before its deltas.
    level: must
    basis: stated
    place: Streaming events, response.content_part.added
    why: The official SDKs raise on a delta without its part.
    fix: Send `response.content_part.added` or `response.reasoning_summary_part.added` before the first delta.
  - id: parts.indexed
    says: Parts are indexed from 0 in each item.
    level: must
    basis: stated
    place: Streaming events, content_index and summary_index
    why: The official SDKs use the index as a list position.
    fix: Start the count again for each item.
  - id: parts.closed
    says: Parts, and runs of deltas, get their done events.
    level: should
    basis: stated
    place: Streaming events
    why: Code that parses structured output or arguments at those events never does.
    fix: Send the text's done event, then the part's, then the item's.
  - id: parts.text-as-deltas
    says: A message's text comes as deltas.
    level: should
    basis: inferred
    place: Streaming events, response.output_text.delta
    why: Clients that show only deltas show nothing.
    fix: Send the text in at least one delta.

  # Adding up
  - id: sums.text
    says: The joined deltas of a text equal the text in its done event, its part and its item.
    level: must
    basis: stated
    place: Streaming events, response.output_text.done
    why: The user reads one answer, and the client stores another.
    fix: Build the done events from the deltas that were sent, and send only new text in a delta.
  - id: sums.arguments
    says: The joined deltas of a call equal the arguments in its done event and its item.
    level: must
    basis: stated
    place: Streaming events, response.function_call_arguments.done
    why: Clients that join deltas and clients that wait for the item run different calls.
    fix: Build the done events from the deltas that were sent, and send each fragment once.
    needs: tools
    when: the model calls a tool
  - id: sums.final-output
    says: The final `output` has the types, order, text and calls of the done items.
    level: must
    basis: stated
    place: Streaming events, response.completed
    why: The official SDKs return the final output, while Codex keeps the done items.
    fix: Build the final output from the items that were streamed.
    when: the final output is not empty
  - id: sums.final-ids
    says: The final `output` has the ids of the done items.
    level: should
    basis: inferred
    place: Streaming events, response.completed
    why: The official SDKs' `.stream()` helpers raise in a tool loop, and a streamed id names an item that was not stored.
    fix: Build the final output from the items that were streamed.
  - id: sums.final-not-empty
    says: The final `output` is not `[]` when items were streamed.
    level: should
    basis: stated
    place: Streaming events, response.completed
    why: The official SDKs return the final output as it is sent, so the answer is empty.
    fix: Repeat the done items in the terminal event.

  # Requests
  - id: accepts.settings
    says: '`include`, `prompt_cache_key`, `metadata`, and `text` with or without a `format`, are accepted.'
    level: should
    basis: stated
    place: Create a response
    why: Codex sends `include` and `prompt_cache_key` in every request.
    fix: Accept these fields, and treat each field of `text` as optional.
  - id: accepts.flat-tools
    says: A function tool is not refused for lacking the nested `function` object of Chat.
    level: must
    basis: stated
    place: Create a response, tools
    why: Every Responses client sends the flat form, so none can use tools.
    fix: Read `name` and `parameters` from the top of the tool, and nest them for a Chat upstream.
    when: the run asks whether the model takes tools
  - id: models.lists-tested
    says: The tested model is in the model list.
    level: should
    basis: inferred
    place: Models, list
    why: Clients offer only listed models.
    fix: List every name that the gateway answers to.
    when: the gateway lists its models
  - id: accepts.custom-tools
    says: A `custom` tool, whose input is free text, is accepted.
    level: should
    basis: stated
    place: Create a response, custom tools
    why: Codex edits files through one.
    fix: Translate it to a function with one string parameter where the backend has no such tool.
    needs: tools
  - id: accepts.own-output
    says: The whole `output` of a response, reasoning included, is accepted as input.
    level: must
    basis: stated
    place: Conversation state
    why: Clients that keep the history themselves fail on their second turn.
    fix: Accept every item that you send, with its `id`, `status` and `annotations`.
    when: the model finishes its answer
  - id: reasoning.encrypted
    says: 'With `include: ["reasoning.encrypted_content"]`, a reasoning item has its encrypted or its raw content.'
    level: should
    basis: stated
    place: Create a response, include
    why: A client that stores nothing cannot give the model its reasoning back.
    fix: Return `encrypted_content` in the done item and in the final output.
    when: a response has a reasoning item

  # Stored state
  - id: state.previous-used
    says: '`previous_response_id` is honoured, so that the input count grows, or is refused. It is never ignored.'
    level: must
    basis: stated
    place: Create a response, previous_response_id
    why: The model answers without the conversation, and the client cannot tell.
    fix: Put the stored input and output before the new input, or answer 400.
    when: the gateway stores responses and counts their input
  - id: accepts.chained-results
    says: A gateway that continues responses accepts a `function_call_output` for a call of the previous response.
    level: must
    basis: stated
    place: Create a response, previous_response_id
    why: An agent that keeps its history on the server sends only the result, so its loop ends at the first call.
    fix: Restore the stored call before you pair calls with their outputs.
    needs: tools
    when: the gateway continues responses
  - id: refuses.unknown-previous
    says: An unknown `previous_response_id` gets a 4xx.
    level: must
    basis: stated
    place: Create a response, previous_response_id
    why: The model answers without the conversation, and the client cannot tell.
    fix: Answer 400 `previous_response_not_found`, before any stream.
  - id: refuses.unstored-previous
    says: 'A response made with `store: false` cannot be continued.'
    level: must
    basis: inferred
    place: Create a response, store
    why: The gateway keeps a conversation that the client told it not to keep.
    fix: Check `store` in both modes before you save a response.
    when: the gateway refuses an unknown id
  - id: refuses.unstored-fetch
    says: 'A response made with `store: false` cannot be fetched.'
    level: should
    basis: inferred
    place: Create a response, store
    why: The gateway keeps a conversation that the client told it not to keep.
    fix: Check `store` in both modes before you save a response.
    when: the gateway refuses an unknown id
  - id: refuses.previous-with-conversation
    says: '`previous_response_id` together with `conversation` is refused.'
    level: should
    basis: stated
    place: Create a response, conversation
    why: One of two histories is dropped in silence.
    fix: Answer 400 when both are given.
    when: the gateway continues responses
  - id: state.fetched
    says: '`GET /responses/{id}` returns a stored response, whether it was streamed or not.'
    level: should
    basis: stated
    place: Get a response
    why: Clients fetch a response whose connection they lost.
    fix: Store the final response in both modes, and serve it by its id.
    when: the gateway continues responses
  - id: echo.state
    says: A response repeats `previous_response_id` and `store`.
    level: should
    basis: stated
    place: Response object
    why: Clients learn from them whether the conversation is kept.
    fix: Copy both into the response object.
    when: a request sets store to false, or continues a response
  - id: events.unknown-are-legal
    says: Unknown fields, items and events, `keepalive` events after the first event, and a last `[DONE]` are legal.
    level: must
    basis: inferred
    place: Streaming events
    rules: [events.schema, items.schema, stream.done-is-last]
