# What a gateway owes between its client and its upstream, whichever protocols they speak.
requirements:
  - id: relay.request-intact
    says: Every message, tool and sampling field reaches the upstream.
    level: must
    basis: inferred
    place: Chat, request body
    why: The model answers a different question.
    fix: Forward the field named, zero and false values included.
    needs: upstream
  - id: relay.options-forwarded
    says: A seed or a penalty that the gateway accepts reaches the upstream.
    level: should
    basis: inferred
    place: Chat, seed and penalties
    why: Clients take a 200 to mean that their sampling settings were applied.
    fix: Forward these fields, or refuse them with a 400.
    needs: upstream
  - id: relay.answer-intact
    says: Text, tool calls, finish reason and usage come back as the upstream sent them, under any legal framing.
    level: must
    basis: inferred
    place: Chat completion object
    why: The client gets an answer that the model did not give.
    fix: Parse upstream events from bytes, split lines on CR and LF only, and wait out pauses.
    needs: upstream
  - id: relay.frames-as-they-come
    says: Frames are relayed as they come.
    level: should
    basis: inferred
    place: Streaming
    why: Users wait for the whole answer.
    fix: Flush each frame, and turn off proxy buffering and gzip for text/event-stream.
    needs: upstream
  - id: relay.failure-visible
    says: An upstream failure reaches the client as an error status or an error event, or once output has begun as an aborted body.
    level: must
    basis: inferred
    place: Errors, streaming
    why: A broken answer passes for a whole one.
    fix: Never end cleanly a stream that the upstream did not finish.
    needs: upstream
  - id: relay.credential-hidden
    says: The gateway's upstream credential never reaches the client, even when the upstream echoes it.
    level: must
    basis: inferred
    place: Authentication
    why: Any client can take the operator's provider key.
    fix: Replace or redact upstream error messages.
    needs: upstream
  - id: relay.caller-key-withheld
    says: The caller's key does not reach the upstream, unless the gateway passes keys through by design.
    level: should
    basis: inferred
    place: Authentication
    why: A third party learns keys that are valid at the gateway.
    fix: Replace the Authorization header.
    needs: upstream
    when: a key is configured
  - id: relay.disconnect-passed-on
    says: A client's disconnect closes the upstream request.
    level: must
    basis: inferred
    place: Streaming
    why: The operator pays for tokens that nobody reads.
    fix: Cancel the upstream request when the client's connection closes.
    needs: upstream
