# What only a comparison of a request under load and alone can show.
requirements:
  - id: concurrency.holds-under-load
    says: A request that works alone works beside a few others, or is turned away with a 429 or 503.
    level: should
    basis: inferred
    place: Errors
    why: Agents send several requests at once, and cannot tell a crash from a full queue.
    fix: Look for state that requests share. If there is no room, answer 429 or 503 with Retry-After.
    when: requests fail and then work when they are retried
