# SubQ's clauses. A row with the id of one in ../openai/ledger.yaml overrides the fields that it gives.
source: SubQ, Chat Completions API
requirements:
  - id: limits.cap-with-reasoning
    level: must
    basis: stated
    place: Token limits
  - id: limits.length-at-cap
    level: must
    basis: stated
    place: Token limits
  - id: limits.stop
    level: must
    basis: inferred
    place: Request body
    when: the gateway accepts stop
  - id: limits.spent-on-reasoning
    says: Reasoning can use the whole cap, so a 200 with empty content and `length` is legal.
    level: must
    basis: stated
    place: Token limits
    rules: [limits.length-at-cap, reasoning.none-spends-nothing]
  - id: refuses.zero-cap
    says: A `max_tokens` of 0 is refused; 1 is the least.
    level: must
    basis: stated
    place: Token limits
    why: Zero may be read as no cap at all.
    fix: Check the minimum.
  - id: refuses.huge-cap
    says: A `max_tokens` that cannot fit the window gets 400 `context_length_exceeded`.
    level: must
    basis: stated
    place: Token limits
    why: Clients branch on the code to shorten the request.
    fix: Add the cap to the prompt's length before you accept it.
  - id: refuses.long-input
    says: Input that cannot fit the window gets 400 `context_length_exceeded`.
    level: must
    basis: stated
    place: Token limits
  - id: reasoning.hidden
    except_models: ["*subq-savant-*"]
    says: Reasoning text is never returned, under any name, in messages or deltas.
    level: must
    basis: stated
    place: Reasoning effort
    why: The contract promises that it stays private.
    fix: Strip the upstream's reasoning fields in both modes.
  - id: content.no-markup
    level: must
    basis: stated
    place: Reasoning effort
  - id: reasoning.none-spends-nothing
    except_models: ["*subq-savant-*"]
    level: must
    basis: stated
    place: Reasoning effort
  - id: refuses.bad-effort
    says: An effort outside the seven values is refused.
    level: must
    basis: stated
    place: Reasoning effort
    why: A typo gives the unbounded default.
    fix: Check the value against the list.
    needs: reasoning
  - id: reasoning.effort-order
    says: More effort need not mean more tokens.
    level: should
    basis: stated
    place: Choosing a value
    unseen: It promises nothing, so token counts are never compared across efforts.
  - id: accepts.echoed-reasoning
    says: '`reasoning_content` on an earlier turn does no harm.'
    level: should
    basis: stated
    place: Reasoning effort
    why: Clients written for other vendors send it back.
    fix: Ignore the field.
  - id: accepts.tools
    says: Tools are accepted, although this page leaves them to another.
    level: should
    basis: inferred
    place: Messages
  - id: accepts.stop
    says: '`stop` is accepted, although the page does not name it.'
    level: should
    basis: inferred
    place: Request body
    why: OpenAI clients send it.
    fix: Pass it to the model.
  - id: accepts.files
    says: Inline PDF and plain-text file parts are accepted, several at once.
    level: must
    basis: stated
    place: Messages
    why: It is how documents are sent.
    fix: Accept each part with `filename`, `mime_type` and `file_data`.
  - id: accepts.file-id
    says: A file part may name an upload by `file_id`.
    level: must
    basis: stated
    place: Messages
    why: Large documents are uploaded once and reused.
    fix: Resolve the id to the stored file.
    needs: file-id
  - id: refuses.media-parts
    says: Image, audio, video, URL and other content parts are refused with a 4xx.
    level: must
    basis: stated
    place: Messages
    why: A dropped part gives an answer about nothing.
    fix: Allow only text and file parts.
  - id: accepts.metadata
    says: Metadata is accepted up to 16 pairs, 64-character keys and 512-character values, and as null or empty.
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
    says: A plain response echoes metadata verbatim, with numbers and booleans as strings.
    level: must
    basis: stated
    place: Metadata
    why: Clients match responses to their own records by it.
    fix: Return the coerced metadata at the top of the body.
  - id: metadata.not-in-chunks
    says: Chunks never carry metadata.
    level: must
    basis: stated
    place: Metadata
    why: The contract says so.
    fix: Add metadata to plain responses only.
  - id: relay.metadata-withheld
    says: Metadata never reaches the model.
    level: must
    basis: stated
    place: Metadata
    why: It holds customers' private tags.
    fix: Remove it before you forward the request.
    needs: upstream
  - id: accepts.store-false
    says: '`store: false` is accepted.'
    level: must
    basis: stated
    place: Storage
    why: Clients with sensitive data depend on it.
    fix: Accept the field in both modes.
  - id: storage.not-retained
    says: 'With `store: false` neither the request nor an inline file is stored, and uploads stay available.'
    level: must
    basis: stated
    place: Storage
    unseen: What a gateway retains cannot be seen through this endpoint.
