# What Messages adds to ../common/, and the common rows in its own words. docs/profiles.md describes each field.
source: Anthropic API reference and traffic
requirements:
  - id: events.schema
    says: Each event fits the schema of its type.
    level: must
    basis: stated
    place: Streaming, event types
    why: SDKs raise on a start without its content or usage, and Claude Code rejects one without its type and role.
    fix: Correct the field at the reported pointer.
  - id: refuses.missing-cap
    says: A request without `max_tokens` is refused.
    level: should
    basis: stated
    place: Messages, max_tokens
    why: The client's mistake buys an answer of any length.
    fix: Require `max_tokens`, and answer 400 without it.
  - id: usage.schema
    claims: [/usage, /usage/*, /message/usage, /message/usage/*]
  - id: tools.schema
    claims: [/content/*/id, /content/*/name, /content/*/input, /content_block/id, /content_block/name,
      /content_block/input, /delta/partial_json]
