# What a gateway owes between its client and its upstream, whichever protocols they speak.
requirements:
  - id: relay.request-valid
    says: What the gateway sends upstream is a valid request of the upstream's protocol.
    level: must
    basis: inferred
    place: Request body
    why: A real provider refuses it.
    fix: Mend the field named. Messages needs a cap, Responses a cap of 16 or more, and every call its result.
    needs: upstream
  - id: relay.request-intact
    says: Every instruction, message, image, tool schema, tool choice, past call and result reaches the upstream, in order, and so do the cap, stops and sampling values.
    level: must
    basis: inferred
    place: Request body
    why: The model answers a different question.
    fix: Forward what is named, zero and empty values included, or refuse the request.
    needs: upstream
  - id: relay.details-forwarded
    says: A single-call limit, `strict`, the order of a tool's properties, the output format, the effort and `is_error` reach the upstream, where its protocol has a place for them.
    level: should
    basis: inferred
    place: Request body
    why: The client takes a 200 to mean that they were applied.
    fix: Translate the field named, or refuse the request.
    needs: upstream
  - id: relay.past-reasoning
    says: Reasoning that a client sends back reaches the upstream where it has a place, never as visible text, and with no invented signature.
    level: should
    basis: inferred
    place: Request body
    why: A reasoning model refuses the next turn of a tool loop, or reads its thoughts as its words.
    fix: Pass signed reasoning on unchanged. Leave out what the upstream did not sign.
    needs: upstream
    when: the client has reasoning to send back
  - id: relay.options-forwarded
    says: A field that the gateway accepts, such as a seed or a penalty, reaches the upstream.
    level: should
    basis: inferred
    place: Request body
    why: Clients take a 200 to mean that their sampling settings were applied.
    fix: Forward these fields, or refuse them with a 400.
    needs: upstream
  - id: relay.answer-intact
    says: Text, tool calls, finish reason and usage come back as the upstream sent them, under any legal framing.
    level: must
    basis: inferred
    place: Response body
    why: The client gets an answer that the model did not give.
    fix: Parse upstream events from bytes, split lines on CR and LF only, and wait out pauses.
    needs: upstream
  - id: relay.cap-kept
    says: An answer stays within the client's cap, even where the upstream's minimum is higher.
    level: should
    basis: inferred
    place: Request body
    why: The client gets, and pays for, more than it allowed.
    fix: Cut the answer at the client's cap, or refuse a cap below the upstream's minimum.
    needs: upstream
    when: the gateway takes a cap of 3
  - id: relay.usage-details
    says: Cached and reasoning counts come back, and absent usage does not become zeros.
    level: should
    basis: inferred
    place: Usage
    why: Clients work out cost and cache hits from them.
    fix: Copy both counts. Leave usage out where the upstream gave none.
    needs: upstream
  - id: relay.reasoning-returned
    says: The upstream's reasoning comes back as reasoning, with its signature if both sides speak one protocol.
    level: should
    basis: inferred
    place: Response body
    why: The client pays for reasoning that it cannot show or send back.
    fix: Translate reasoning in both modes, and pass signed blocks on even when their text is empty.
    needs: upstream
  - id: relay.refusal-returned
    says: A refusal or a content filter comes back as one.
    level: should
    basis: inferred
    place: Response body
    why: The client takes a refusal for an answer, or retries it with a larger cap.
    fix: Map it to the client protocol's refusal or filter ending, and keep its words.
    needs: upstream
  - id: relay.details-returned
    says: Citations come back, and so does the name of a matched stop.
    level: should
    basis: inferred
    place: Response body
    why: The client cannot show its sources, or tell which stop ended the answer.
    fix: Translate annotations and citations, and copy `stop_sequence`.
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
  - id: relay.failure-retryable
    says: An upstream 429 or 5xx never becomes another 4xx.
    level: must
    basis: inferred
    place: Errors
    why: Clients give up on a request that would have worked a moment later.
    fix: Answer with 429 or a 5xx.
    needs: upstream
    when: the gateway reports the failure by a status
  - id: relay.bad-request-kept
    says: An upstream 400 stays a 4xx.
    level: should
    basis: inferred
    place: Errors
    why: Clients retry a request that can never work.
    fix: Pass the 400 on, in the client's envelope.
    needs: upstream
  - id: relay.retry-after
    says: An upstream 429 keeps its Retry-After.
    level: should
    basis: inferred
    place: Errors, rate limits
    why: Clients retry too soon, and are refused again.
    fix: Send the header under its own name.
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
