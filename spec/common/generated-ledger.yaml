# Drawn requests that the protocol's owner accepts, and that no contract lists one by one.
requirements:
  - id: accepts.histories
    says: Every order and form of turns that agents send is accepted, with the nulls and other fields that SDKs leave in a request.
    level: should
    basis: inferred
    place: Request body, history
    why: An agent sends its whole history each time, so one refused turn ends the conversation for good.
    fix: Accept the form that the finding names, and convert it if the model's template cannot take it.
  - id: accepts.tool-schemas
    says: A tool's parameters may be any JSON Schema that pydantic or zod writes.
    level: should
    basis: inferred
    place: Request body, tools
    why: One such tool makes every request of an agent fail.
    fix: Pass the schema on as it is, and ignore the keywords that the backend cannot enforce.
    needs: tools
  - id: accepts.large-body
    says: A request body of 1 MiB is accepted.
    level: should
    basis: inferred
    place: Request body
    why: An agent's history and tools soon pass the default limits of proxies and frameworks.
    fix: Raise the limit on body size in the gateway, and in any proxy before it.
  - id: accepts.inferred-bounds
    says: A value at a bound that the conventions have and this contract does not state is accepted.
    level: should
    basis: inferred
    place: Request body
    why: Clients offer the whole conventional range, such as a `top_p` of 0.
    fix: Accept the value, and move it to the nearest one that the backend takes.
    when: the protocol has such a bound
