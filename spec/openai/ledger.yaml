# What Chat Completions adds to ../common/. docs/profiles.md describes each field.
source: OpenAI API reference and traffic
requirements:
  - id: choices.present
    says: A completion has at least one choice.
    level: must
    basis: inferred
    place: Chat completion object, choices
    why: Nearly every client reads `choices[0]`.
    fix: Report an empty upstream answer as an error.
  - id: choices.indexed
    says: Choices are indexed from 0.
    level: should
    basis: stated
    place: Chat completion object, choices
    why: Applications match answers to positions by index.
    fix: Number the choices 0, 1, 2.
  - id: finish.known
    says: A finish reason is one that the contract lists, and never the empty string.
    level: must
    basis: stated
    place: Chat completion object, finish_reason
    why: Clients decide by it whether to go on, run tools or stop.
    fix: Translate the backend's own reasons, and use null until the finish.
  - id: identity.created
    says: '`created` is in Unix seconds.'
    level: should
    basis: stated
    place: Chat completion object, created
    why: Milliseconds overflow 32-bit fields and read as dates far in the future.
    fix: Divide milliseconds by 1000.
  - id: usage.once
    says: Token counts come on one chunk of a stream only.
    level: should
    basis: inferred
    place: Chat completion chunk object, usage
    why: A client that adds up every chunk's usage counts too much.
    fix: Send null as the usage of every chunk but one.
    when: a stream reports usage
  - id: usage.only-when-asked
    says: A usage chunk with no choices comes only when `include_usage` asks for it.
    level: should
    basis: inferred
    place: Chat, stream_options
    why: Code that reads `choices[0]` of every chunk raises on it.
    fix: Remove the usage chunk for a client that did not ask for it.
  - id: usage.counts-every-choice
    says: Usage counts the output of every choice.
    level: should
    basis: inferred
    place: Usage object, completion_tokens
    why: The cost of a request with `n` is understated.
    fix: Add up the choices' tokens.
    when: several choices reach the cap
  - id: stream.done-once
    says: '`[DONE]` is sent once.'
    level: should
    basis: inferred
    place: Streaming
    why: A stream has one end, and code that reads on meets a second.
    fix: Do not add a marker of your own after relaying the upstream's.
  - id: chunks.schema
    says: Each chunk fits the chunk schema.
    level: must
    basis: stated
    place: Chat completion chunk object
    why: Typed clients fail in the middle of an answer.
    fix: 'Correct the field at the reported pointer; a usage chunk needs `choices: []`.'
  - id: chunks.one-id
    says: Every chunk of a stream has the same id.
    level: must
    basis: stated
    place: Chat completion chunk object, id
    why: Logs and traces that group by id show many one-word completions.
    fix: Create the id once for each completion.
  - id: chunks.steady
    says: '`created` and `model` do not change within a stream.'
    level: should
    basis: stated
    place: Chat completion chunk object, created and model
    why: What is logged for the answer depends on which chunk was read.
    fix: Set both once for each completion.
  - id: chunks.no-filler
    says: No chunk has a blank id and object.
    level: should
    basis: inferred
    place: Chat completion chunk object
    why: Code that takes the id from the first chunk gets an empty one.
    fix: Give every chunk the completion's envelope.
  - id: chunks.choice-index
    says: A choice's index is below `n`.
    level: must
    basis: stated
    place: Chat completion chunk object, choices
    why: Clients spread one answer over several choices.
    fix: Use the choice's number, not that of the chunk or of a content block.
  - id: chunks.role-present
    says: Some delta of each choice has the role.
    level: must
    basis: inferred
    place: Chat completion chunk object, delta
    why: openai-node's `.stream()` throws on a message without a role.
    fix: 'Send `role: "assistant"` in the first delta.'
  - id: chunks.role
    says: The role comes in the first delta, and only there.
    level: should
    basis: inferred
    place: Chat completion chunk object, delta
    why: openai-python's `.stream()` joins the copies, and a strict gateway then refuses the turn that is sent back.
    fix: Send `role` once for each choice.
  - id: chunks.not-cumulative
    says: A delta holds only new text.
    level: should
    basis: inferred
    place: Chat completion chunk object, delta
    why: Clients join deltas, so repeated text is shown again.
    fix: Send the difference from what was already sent.
  - id: finish.reached
    says: Every choice in a stream finishes.
    level: must
    basis: stated
    place: Chat completion chunk object, finish_reason
    why: openai-node and Vercel's AI SDK raise without it, and opencode repeats its request without end.
    fix: Send a last chunk with the finish reason.
  - id: finish.is-last
    says: No text, reasoning or tool-call delta follows the finish.
    level: must
    basis: inferred
    place: Chat completion chunk object, finish_reason
    why: The SDKs read on, but code that stops at the finish loses what follows.
    fix: Keep `finish_reason` null until the last delta.
  - id: finish.once
    says: A choice finishes once.
    level: should
    basis: inferred
    place: Chat completion chunk object, finish_reason
    why: LangChain joins the copies into a reason such as `stopstop`.
    fix: 'Send usage in a chunk with `choices: []`.'
  - id: finish.key-present
    says: Every streamed choice has the `finish_reason` key.
    level: should
    basis: stated
    place: Chat completion chunk object, finish_reason
    why: OpenAI's document requires the key, so code that is generated from it may too.
    fix: Send null rather than leaving it out.
  - id: tools.id-steady
    says: A call keeps its id across its deltas.
    level: must
    basis: inferred
    place: Tool calls, streaming
    why: Clients merge two calls, or answer an id that the gateway does not know.
    fix: Give each call its own index and one id.
    needs: tools
    when: the model calls a tool
  - id: tools.indexes
    says: Streamed calls are indexed 0, 1, 2.
    level: must
    basis: inferred
    place: Tool calls, streaming
    why: The official SDKs' `.stream()` helpers use the index as a list position, and raise.
    fix: Number the calls, not the upstream's content blocks.
    needs: tools
    when: the model calls a tool
  - id: tools.name-once
    says: A call's name is sent once.
    level: must
    basis: inferred
    place: Tool calls, streaming
    why: openai-python's `.stream()` and LangChain join the copies into a name that no tool has.
    fix: Send only `index` and `arguments` in later deltas.
    needs: tools
    when: the model calls a tool
  - id: tools.opening-delta
    says: A call's id and type come in its first delta, and later deltas hold no blank id or name.
    level: should
    basis: inferred
    place: Tool calls, streaming
    why: The SDKs bear it, but code that keeps the last value overwrites a real one with a blank.
    fix: Send only `index` and `arguments` in later deltas.
    needs: tools
    when: the model calls a tool
  - id: tools.finish
    says: A call that the model chose finishes with `tool_calls`, and that finish comes with a call.
    level: should
    basis: stated
    place: Chat completion object, finish_reason
    why: Frameworks look at the calls, but a hand-written loop often runs tools only on this finish.
    fix: Derive the finish reason from the calls in the answer.
    needs: tools
  - id: accepts.embeddings
    says: An embedding model accepts one string, and a list of them.
    level: must
    basis: stated
    place: Embeddings
    why: Clients batch their inputs.
    fix: Accept both forms of `input`.
    needs: embeddings
  - id: models.lists-tested
    says: The tested model is in the model list.
    level: should
    basis: inferred
    place: Models, list
    why: Clients offer only listed models.
    fix: List every name that the gateway answers to.
    when: the gateway lists its models
  - id: embeddings.one-per-input
    says: There is one vector for each input, in order, and all have one length.
    level: must
    basis: stated
    place: Embeddings
    why: Clients pair vectors with inputs by position.
    fix: Keep the order when you batch.
    needs: embeddings
    when: the embedding model is in service
  - id: embeddings.encoding
    says: A vector is numbers unless base64 was asked for, and base64 decodes to 32-bit floats.
    level: must
    basis: stated
    place: Embeddings, encoding_format
    why: The official SDKs ask for base64 and decode it as 32-bit floats.
    fix: Encode little-endian 32-bit floats, and only on request.
    needs: embeddings
    when: the embedding model is in service
  - id: embeddings.dimensions
    says: '`dimensions` is honoured or refused, not ignored.'
    level: should
    basis: inferred
    place: Embeddings, dimensions
    why: A vector store of that size refuses the vector.
    fix: Shorten the vector, or answer 400.
    needs: embeddings
    when: the gateway accepts dimensions
  - id: features.n
    says: '`n` is honoured or refused, not ignored.'
    level: should
    basis: inferred
    place: Chat, n
    why: The client gets fewer answers than it asked for.
    fix: Return `n` choices, or answer 400.
    when: the gateway accepts n
  - id: features.logprobs
    says: '`logprobs` is honoured or refused, not ignored.'
    level: should
    basis: inferred
    place: Chat, logprobs
    why: The client reads probabilities that are not there.
    fix: Return them, or answer 400.
    when: the gateway accepts logprobs
  - id: features.stream-usage
    says: '`include_usage` is honoured or refused, not ignored.'
    level: should
    basis: inferred
    place: Chat, stream_options
    why: The cost of streams goes uncounted.
    fix: Read the upstream past its finish, and send a usage chunk.
    when: the gateway accepts stream_options
  - id: features.max-completion-tokens
    says: '`max_completion_tokens` is honoured or refused, not ignored.'
    level: should
    basis: inferred
    place: Chat, max_completion_tokens
    why: The client's only cap has no effect.
    fix: Treat it as `max_tokens`, or answer 400.
    when: the gateway accepts max_completion_tokens
  - id: features.developer-role
    says: A `developer` message is used or refused, not dropped.
    level: should
    basis: inferred
    place: Chat, messages
    why: The application's instructions never reach the model.
    fix: Treat it as a system message, or answer 400.
    when: the gateway accepts the developer role
