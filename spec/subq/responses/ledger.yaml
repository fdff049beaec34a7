# SubQ's clauses for Responses. A row with the id of one in ../../openai/responses/ overrides the fields that it gives.
source: SubQ, Responses API (unconfirmed by traffic)
requirements:
  - id: reasoning.none-spends-nothing
    level: must
    basis: stated
    place: Reasoning
  - id: tools.choice
    level: should
    basis: inferred
    place: Request body
    when: the gateway accepts tool_choice, which the page does not list
  - id: accepts.tools
    level: should
    basis: inferred
    place: Tools
    says: Tools are accepted, and so is a history that holds earlier calls with their outputs.
  - id: accepts.own-output
    level: should
    basis: inferred
    place: Input
  - id: accepts.images
    place: Input
    says: An image is ignored, and not refused.
  - id: sums.final-not-empty
    level: must
    basis: stated
    place: Streaming
  - id: refuses.unknown-previous
    basis: stated
    place: Conversation state
    says: An unknown `previous_response_id` gets 404 `response_not_found`.
    fix: Answer 404 with that code, before any stream.
  - id: refuses.unstored-previous
    basis: stated
    place: Conversation state
  - id: refuses.previous-with-conversation
    level: must
    place: Conversation state
    says: '`previous_response_id` together with `conversation` gets 400.'
  - id: refuses.unknown-conversation
    says: An unknown `conversation` gets 404 `conversation_not_found`.
    level: must
    basis: stated
    place: Conversation state
    why: The model answers without the history, and the client cannot tell.
    fix: Look the conversation up before you answer.
  - id: refuses.stray-tool-output
    says: A tool's output is accepted only for a call of the turn just before.
    level: should
    basis: stated
    place: Tools
    why: The model reads a result that it never asked for.
    fix: Match each `call_id` with the calls of the previous response.
  - id: accepts.continuation
    says: 'A response is stored by default. It can be continued by its id, again from the same id, by its
      conversation, and by a turn with `store: false`.'
    level: must
    basis: stated
    place: Conversation state
    why: Clients send only the new turn.
    fix: Store each response unless `store` is false, and let several responses continue one.
  - id: conversation.present
    says: Every response has `conversation.id`.
    level: must
    basis: stated
    place: Response object
    why: Clients continue the conversation by it.
    fix: Create a conversation for a turn that names none.
  - id: echo.promised
    says: A response repeats its own request's `instructions`, `tools`, `text` and `reasoning`, and inherits no
      instructions or tools from the previous one.
    level: must
    basis: stated
    place: Response object
    why: Clients read from the response which settings applied.
    fix: Copy these four from the request alone.
  - id: stream.no-marker
    says: A stream has no `[DONE]`.
    level: must
    basis: stated
    place: Streaming
    why: A client written to the page parses every data event as JSON.
    fix: End the body after `response.completed`.
  - id: stream.keepalive
    says: 'A `: keepalive` comment comes every 15 s while the model is slow.'
    level: should
    basis: stated
    place: Streaming
    unseen: A run cannot make the model slow.
  - id: stream.item-events
    says: Text deltas come with their item and part events. The page's sample shows none, but the official SDKs raise
      without them.
    level: must
    basis: inferred
    place: Streaming
    rules: [events.schema, items.added, parts.added]
  - id: accepts.bare-parts
    says: '`input` is accepted as a bare array of parts.'
    level: must
    basis: stated
    place: Input
    why: The page's examples send it.
    fix: Read such an array as one user message.
  - id: refuses.file-without-id
    says: A file part without `file_id`, or with inline `file_data`, gets 400 `validation_error`.
    level: must
    basis: stated
    place: Input
    why: A file that is dropped in silence gives a wrong answer.
    fix: Take files by `file_id` only.
  - id: refuses.unknown-file
    says: An unknown `file_id` gets 404 `file_not_found`.
    level: must
    basis: stated
    place: Input
    why: Clients upload the file again on that code.
    fix: Look each file up before you answer.
  - id: accepts.metadata
    says: Metadata is accepted up to 16 pairs, 64-character keys and 512-character values.
    level: must
    basis: stated
    place: Metadata
    why: Clients tag requests up to the stated limits.
    fix: Make the limits inclusive, and count characters rather than bytes.
  - id: refuses.metadata-limits
    says: One pair or character past a metadata limit is refused.
    level: must
    basis: stated
    place: Metadata
    why: Silently cut tags cannot be found again.
    fix: Check all three limits.
  - id: refuses.metadata-values
    says: An object, array or null as a metadata value gets 400 `validation_error`.
    level: must
    basis: stated
    place: Metadata
    why: Clients branch on the code.
    fix: Coerce only numbers and booleans.
  - id: metadata.echoed
    says: The body, `response.created` and `response.completed` echo metadata, with numbers and booleans as strings,
      and have `{}` when none was sent.
    level: must
    basis: stated
    place: Metadata
    why: Clients match responses to their own records by it.
    fix: Put the coerced metadata in every copy of the response.
