# The clients that reports speak of. What each was measured to do is in the .jsonl files beside this one.
clients:
  - {id: openai-python, title: OpenAI's Python SDK, protocols: [chat, responses]}
  - {id: openai-node, title: OpenAI's Node SDK, protocols: [chat, responses]}
  - {id: anthropic-python, title: Anthropic's Python SDK, protocols: [messages]}
  - {id: vercel-ai, title: Vercel's AI SDK, protocols: [chat, responses, messages]}
  - {id: langchain, title: LangChain's ChatOpenAI, protocols: [chat]}
  - {id: pydantic-ai, title: Pydantic AI, protocols: [chat]}
  - {id: openai-agents, title: OpenAI's Agents SDK, protocols: [responses]}
  - {id: codex, title: Codex CLI, protocols: [responses], only_streams: true}
  - {id: opencode, title: opencode, protocols: [chat], only_streams: true}
ordinary_cases: []
refusal_rules: []
unread_places: []
risks: []
