source: Acme API guide
requirements:
  - id: refuses.hot-sampling
    says: A temperature outside 0 to 1 gets 400 `temperature_too_high`.
    level: must
    basis: stated
    place: Sampling
    why: Clients lower the temperature when they see this code.
    fix: Check the range before routing.
  - {id: chunks.role, level: must, place: Streaming}
