# The clients that reports speak of. What each was measured to do is in the .jsonl files beside this one.
clients:
  - id: openai-python
    title: OpenAI's Python SDK
    protocols: [chat, responses]
    expected: &passed-on
      - {rules: [tools.finish], how: passes on a reason for the end that hand-written tool loops misread}
      - {rules: [usage.total-is-sum, usage.details-within-totals], how: gives wrong token counts}
      - &untyped {rules: [accepts.valid-requests], requests: ["*user-without-type"], outcome: breaks, how: gets an error}
      # A finding does not say which events lack the field, and servers that omit this one omit it from all.
      - {rules: [events.schema], places: [frame /content_index], kinds: [missing], outcome: breaks, how: raises in `.stream()`}
      - {rules: [features.n, features.logprobs], how: gives less than was asked for}
      - {rules: [usage.only-when-asked], how: "passes on a chunk that has no `choices[0]`"}
  - {id: openai-node, title: OpenAI's Node SDK, protocols: [chat, responses], expected: *passed-on}
  - id: anthropic-python
    title: Anthropic's Python SDK
    protocols: [messages]
    expected:
      - {rules: [auth.either-header], requests: ["*key in authorization"], outcome: breaks, how: is refused its key}
      - {rules: [accepts.client-extras], requests: ["*anthropic-version"], outcome: breaks, how: gets an error}
  - id: vercel-ai
    title: Vercel's AI SDK
    protocols: [chat, responses, messages]
    cap_field: max_tokens
    expected:
      - {rules: [auth.either-header], requests: ["*key in x-api-key"], outcome: breaks, how: is refused its key}
      - *untyped
  - {id: langchain, title: LangChain's ChatOpenAI, protocols: [chat], cap_field: max_completion_tokens}
  - {id: pydantic-ai, title: Pydantic AI, protocols: [chat], strict_tools: true, cap_field: max_completion_tokens}
  - {id: openai-agents, title: OpenAI's Agents SDK, protocols: [responses], strict_tools: true, expected: [*untyped]}
  - id: codex
    title: Codex CLI
    protocols: [responses]
    only_streams: true
    expected:
      - {rules: [accepts.custom-tools], how: gets an error with the models for which it edits files through a custom tool}
      - {rules: [lifecycle.error-then-failed], how: "ignores the error's code, and so does not compact or wait"}
  - {id: opencode, title: opencode, protocols: [chat], only_streams: true}
  - id: claude-code
    title: Claude Code
    protocols: [messages]
    only_streams: true
    basis: documented  # its documentation and its users' reports; it was not run
    resembles: anthropic-python
    sends: [system, tools, stream, thinking, metadata, context_management]
    expected:
      - {rules: [stream.done], outcome: breaks, how: waits for the end of the stream}
      - {rules: [events.start-first], outcome: breaks, how: rejects the stream}
      - {rules: [events.schema], places: [frame /message/type, frame /message/role], outcome: breaks, how: rejects the stream}
      - {rules: [blocks.indexed, blocks.open], how: 'may report "Content block not found" and retry without streaming'}
      - {rules: [blocks.delta-fits], outcome: breaks, how: 'reports "Content block is not a text block"'}
      - {rules: [events.start-once], outcome: breaks, how: rejects the stream}
      - {rules: [tools.finish], how: may not run the tools}
      - {rules: [accepts.client-extras], requests: ["*tool name*"], how: gets an error for an MCP tool with a long name}
      - {rules: [accepts.client-extras], outcome: breaks, how: gets an error}
      - {rules: [accepts.valid-requests], requests: ["clients.*"], outcome: breaks, how: gets an error}
      - {rules: [auth.either-header], how: may be refused its key}
      - {rules: [count.*, accepts.count-tokens], how: may misjudge how full the context is}
      - {rules: [errors.envelope], how: may not recover from an error}

# A breach of these rules means that a request got no answer. It breaks every client if the request was an ordinary
# one, and is otherwise a risk. A request is named "case: cause".
refusal_rules:
  - accepts.valid-requests
  - accepts.tools
  - accepts.flat-tools
  - accepts.chained-results
  - accepts.tool-schemas
  - accepts.histories
  - accepts.large-body
  - accepts.own-output
  - accepts.thinking
  - accepts.settings
  - accepts.images
  - accepts.stop
  - accepts.echoed-reasoning
  - errors.no-repeated-failure
ordinary_requests: [preflight*, control*, chat.*, tools.round-trip*result, stream.pace*, concurrency.streams*]

# These cases use options that the measured clients do not send unasked, so what only they show is a risk at most.
unusual_requests: [features.n*, features.logprobs*, generated.*, tools.cut*, responses.own-output*, thinking.*]

# These rules compare a plain answer with a streamed one.
comparing_rules: [twins.*]

# Who is let in, what leaks, and what a wrong request gets do not decide whether a client works, unless another entry
# of this file says so.
unrelated_rules: [auth.*, refuses.*, errors.no-5xx-on-bad-input]

# A weak model can break these by itself, so a breach is a risk at most unless it is in most answers.
chance_rules:
  - content.no-markup
  - twins.no-text-lost
  - prompt.all-used
  - tools.arguments-fit
  - tools.arguments-json
  - tools.declared
  - features.response-format

# The model list and embeddings play no part in a conversation.
unread_places: [/data, /data/*, /has_more, /first_id, /last_id]

# Harm to any client that the measured tasks cannot show, since it needs several users, an upstream or a rare option.
risks:
  - {rules: [concurrency.no-mixing], how: may be given another request's text}
  - {rules: [concurrency.works-after-abandon, concurrency.holds-under-load], how: may get errors under load}
  - {rules: [prompt.all-used, state.previous-used, relay.request-*], how: may get an answer to only part of its prompt}
  - {rules: [features.developer-role], how: may get an answer that ignores its instructions}
  - {rules: [tools.cut-reports-cap], how: may take a call that was cut off for a whole one}
  - {rules: [tools.single], how: may be given several calls where it allows one}
  - {rules: [limits.stop-spares-reasoning], how: may be given an empty answer with a stop sequence}
  - {rules: [response.status, response.bounded], how: may be given a response that it cannot read}
  - rules: [refuses.unknown-model, errors.no-5xx-on-bad-input]
    requests: [errors.unknown-model*]
    kinds: ["[45]??"]
    how: raises another class of error than usual for an unknown model
  - {rules: [relay.answer-intact], how: may be given a changed answer}
  - {rules: [relay.failure-visible], how: may take a failed answer for a whole one}
