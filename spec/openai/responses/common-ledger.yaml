# How the rows of ../../common/ read for Responses. docs/profiles.md describes each field.
source: OpenAI API reference and traffic
requirements:
  - id: response.media-type
    place: Create a response, stream
    says: 'A request with `stream: true` gets text/event-stream, and every other successful response is JSON.'
  - id: response.bounded
    place: Create a response, max_output_tokens
  - id: body.json
    place: Response object
  - id: body.no-error
    says: A 200 holds no error, unless its status is `failed`.
    fix: Send failures with a status of 400 or more, or as a response whose status is `failed`.
  - id: body.schema
    says: The rest of a successful body, and the model list, fit the document's schema.
  - id: identity.filled
    place: Response object, id and model
  - id: identity.unique
    place: Response object, id
    says: Response ids differ.
    why: A stored response is fetched and continued by its id, and tracing tools merge responses that share one.
  - id: content.no-markup
    place: Response object, output_text
    fix: Parse reasoning and tool calls out of the model's text into items of their own, in both modes.
  - id: usage.schema
    says: A completed response has usage with three integer counts, and each details object holds its count.
    why: Codex fails a finished turn whose usage it cannot parse, and the Vercel AI SDK raises.
    fix: Send `input_tokens`, `output_tokens` and `total_tokens`, with `cached_tokens` and `reasoning_tokens` in their
      details objects.
    claims: [/usage, /usage/*, /response/usage, /response/usage/*]
  - id: usage.reported
    place: Response object, usage
    says: An incomplete response reports its usage too.
  - id: usage.total-is-sum
    says: Total tokens equal input tokens plus output tokens.
    fix: Count reasoning within `output_tokens` and cached tokens within `input_tokens`, and compute the total last.
  - id: limits.cap
    place: Create a response, max_output_tokens
    says: Output tokens stay within `max_output_tokens`.
  - id: limits.cap-with-reasoning
    place: Create a response, max_output_tokens
    says: Output tokens stay within `max_output_tokens` when the model reasons too.
  - id: limits.length-at-cap
    place: Response object, incomplete_details
    says: An answer that the cap cuts off is `incomplete`, with the reason `max_output_tokens`.
    why: Clients take `completed` to mean that the answer is whole.
    fix: Set the status and the reason, and end a stream with `response.incomplete`.
  - id: stream.frames-are-json
    says: Each data event is JSON, or exactly `[DONE]`.
  - id: stream.done
    place: Streaming events
    says: A stream ends with `response.completed`, `response.incomplete` or a visible failure.
    why: Without one a client cannot tell a whole answer from a broken one, and Codex and openai-python raise.
    fix: Write the terminal event, or `response.failed` if the upstream failed. `[DONE]` does not stand in for it.
  - id: stream.done-is-last
    place: Streaming events
    says: No event follows the terminal event. `[DONE]` may.
    why: Code that stops reading at the terminal event never sees later ones.
    fix: Close every item and count the usage before the terminal event, and send that once.
  - id: stream.done-closed
    says: A blank line closes the terminal event.
    fix: End the event with two line breaks.
  - id: stream.closes
    says: The body ends cleanly soon after the terminal event.
    fix: Finish the response after the terminal event.
  - id: tools.schema
    says: A function call has `call_id`, `name` and `arguments` as strings, from `response.output_item.added` on.
    fix: Encode the arguments as JSON text, and start them as "".
    claims: ["*/call_id", "*/name", "*/arguments"]
  - id: tools.complete
    says: Each call has a non-empty `call_id` and `name`.
    fix: Generate a `call_id` where the backend gives none, and hold `response.output_item.added` back until the name
      is known.
  - id: tools.single
    place: Create a response, parallel_tool_calls
  - id: tools.choice
    place: Create a response, tool_choice
    says: '`none` gives no call, `required` or a named choice gives that call, and `allowed_tools` gives no other.'
  - id: accepts.valid-requests
    place: Create a response
    says: '`input` is accepted as a string or as items, in every role and content form, with `instructions`, a cap of
      16 and any Unicode.'
  - id: accepts.tools
    place: Create a response, tools
    says: Flat function tools are accepted, and so are calls sent back with or without `id`, each with its
      `function_call_output`.
    fix: Accept a tool with no `parameters`, and pair calls with their outputs by `call_id`.
  - id: accepts.images
    place: Create a response, input_image
  - id: errors.event-envelope
    says: An `error` event, nested or flat, and the error of `response.failed` have a string `message`, and a `code`
      that is a string or null.
    why: Clients show the message, and Codex decides by the code whether to retry.
    fix: Give the error a message and a code such as `server_error`.
  - id: refuses.malformed
    says: A body that is no object, broken `input` or a field of the wrong type gets 400.
  - id: refuses.missing-model
    place: Create a response, model
  - id: reasoning.none-spends-nothing
    place: Create a response, reasoning
  - id: features.response-format
    place: Create a response, text.format
    when: the gateway accepts text.format
  - id: prompt.all-used
    says: '`instructions` and developer messages each add to the input count.'
    why: A part that is not counted was dropped, or a cache answered without looking at it.
  - id: relay.request-intact
    place: Create a response
  - id: relay.answer-intact
    place: Response object
