# Chat's optional fields at their defaults, and what log probabilities hold.
requirements:
  - id: accepts.defaults
    says: An optional field that is accepted in use is accepted at its default too.
    level: should
    basis: inferred
    place: Chat, request body
    why: Frameworks send `n` of 1, `logprobs` of false and a `response_format` of `text` with every request.
    fix: Treat the default as if the field were absent.
  - id: features.logprobs-complete
    says: Each entry of `logprobs` has a token, a log probability and a list of the alternatives that were asked for.
    level: should
    basis: inferred
    place: Chat, logprobs
    why: Typed clients require these fields, and a classifier has nothing to compare without the alternatives.
    fix: Return all three for each token, or answer 400.
    when: the gateway returns log probabilities
