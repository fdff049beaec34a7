<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite failures="1" errors="0" skipped="61" name="wireproof square1" tests="152" timestamp="2027-01-02T16:27:26Z">
    <testcase classname="wireproof.run" name="run.complete">
      <system-out>Learned about reference-chat: is sent the effort none
Narrowed: the quick level</system-out>
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.histories">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.tool-schemas">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.large-body">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.inferred-bounds">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.response" name="response.status" />
    <testcase classname="wireproof.response" name="response.media-type" />
    <testcase classname="wireproof.response" name="response.headers" />
    <testcase classname="wireproof.response" name="response.bounded" />
    <testcase classname="wireproof.response" name="response.decodable" />
    <testcase classname="wireproof.body" name="body.json" />
    <testcase classname="wireproof.body" name="body.no-error" />
    <testcase classname="wireproof.body" name="body.schema" />
    <testcase classname="wireproof.identity" name="identity.filled" />
    <testcase classname="wireproof.identity" name="identity.unique" />
    <testcase classname="wireproof.content" name="content.no-markup" />
    <testcase classname="wireproof.usage" name="usage.schema" />
    <testcase classname="wireproof.usage" name="usage.reported" />
    <testcase classname="wireproof.usage" name="usage.not-negative" />
    <testcase classname="wireproof.usage" name="usage.total-is-sum">
      <failure message="Total tokens equal prompt tokens plus completion tokens.">FAIL usage.total-is-sum  (6 of 11)
  Total tokens equal prompt tokens plus completion tokens.
  must: OpenAI API reference and traffic: Usage object, total_tokens
  at        /usage/total_tokens  (reference-chat, preflight, exchanges.jsonl:2 and 5 more like it)
  expected  9 + 4 = 13
  actual    14
  at risk   openai-python, openai-node: gives wrong token counts
  curl -sSiN --compressed --url http://127.0.0.1:43129/v1/chat/completions -H "authorization: Bearer ${WIREPROOF_API_KEY}" -H 'content-type: application/json' --data-raw '{"model":"reference-chat","messages":[{"role":"user","content":"Reply with the single word: OK"}],"max_tokens":4}'</failure>
    </testcase>
    <testcase classname="wireproof.usage" name="usage.not-zero" />
    <testcase classname="wireproof.usage" name="usage.details-within-totals">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.cap" />
    <testcase classname="wireproof.limits" name="limits.cap-with-reasoning">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.length-at-cap" />
    <testcase classname="wireproof.limits" name="limits.stop">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.stop-cuts-cleanly">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.stop-spares-reasoning">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.prompt" name="prompt.all-used">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.utf8" />
    <testcase classname="wireproof.stream" name="stream.frames-are-json" />
    <testcase classname="wireproof.stream" name="stream.done" />
    <testcase classname="wireproof.stream" name="stream.done-is-last" />
    <testcase classname="wireproof.stream" name="stream.done-closed" />
    <testcase classname="wireproof.stream" name="stream.no-stray-lines" />
    <testcase classname="wireproof.stream" name="stream.closes" />
    <testcase classname="wireproof.stream" name="stream.not-buffered">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.twins" name="twins.prompt-tokens" />
    <testcase classname="wireproof.twins" name="twins.no-garbling" />
    <testcase classname="wireproof.twins" name="twins.no-text-lost" />
    <testcase classname="wireproof.tools" name="tools.schema" />
    <testcase classname="wireproof.tools" name="tools.complete" />
    <testcase classname="wireproof.tools" name="tools.id-form" />
    <testcase classname="wireproof.tools" name="tools.ids-distinct">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.ids-fresh" />
    <testcase classname="wireproof.tools" name="tools.arguments-once" />
    <testcase classname="wireproof.tools" name="tools.arguments-json" />
    <testcase classname="wireproof.tools" name="tools.cut-reports-cap">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-fit" />
    <testcase classname="wireproof.tools" name="tools.declared" />
    <testcase classname="wireproof.tools" name="tools.single">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.choice" />
    <testcase classname="wireproof.accepts" name="accepts.valid-requests" />
    <testcase classname="wireproof.accepts" name="accepts.tools" />
    <testcase classname="wireproof.accepts" name="accepts.images">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.catalog" />
    <testcase classname="wireproof.errors" name="errors.envelope" />
    <testcase classname="wireproof.errors" name="errors.event-envelope">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.code-status" />
    <testcase classname="wireproof.errors" name="errors.retry-after">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.no-internals" />
    <testcase classname="wireproof.errors" name="errors.no-repeated-failure" />
    <testcase classname="wireproof.errors" name="errors.no-5xx-on-bad-input" />
    <testcase classname="wireproof.refuses" name="refuses.bad-json" />
    <testcase classname="wireproof.refuses" name="refuses.malformed" />
    <testcase classname="wireproof.refuses" name="refuses.unknown-model" />
    <testcase classname="wireproof.refuses" name="refuses.missing-model">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.long-input">
      <skipped message="needs --probe long-input" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.unknown-path">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.key-required" />
    <testcase classname="wireproof.auth" name="auth.catalog-needs-key">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.key-not-echoed" />
    <testcase classname="wireproof.quota" name="quota.headers-sane" />
    <testcase classname="wireproof.reasoning" name="reasoning.none-spends-nothing" />
    <testcase classname="wireproof.concurrency" name="concurrency.no-mixing">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.concurrency" name="concurrency.works-after-abandon">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.concurrency" name="concurrency.holds-under-load">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.request-valid">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.request-intact">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.details-forwarded">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.past-reasoning">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.answer-intact">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.cap-kept">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.usage-details">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.details-returned">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.frames-as-they-come">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.failure-visible">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.failure-retryable">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.credential-hidden">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.caller-key-withheld">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.disconnect-passed-on">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.choices" name="choices.present" />
    <testcase classname="wireproof.choices" name="choices.indexed" />
    <testcase classname="wireproof.finish" name="finish.known" />
    <testcase classname="wireproof.identity" name="identity.created" />
    <testcase classname="wireproof.usage" name="usage.once" />
    <testcase classname="wireproof.stream" name="stream.done-once" />
    <testcase classname="wireproof.chunks" name="chunks.schema" />
    <testcase classname="wireproof.chunks" name="chunks.one-id" />
    <testcase classname="wireproof.chunks" name="chunks.steady">
      <system-out>WARN chunks.steady  (5 of 5)
  `created` and `model` do not change within a stream.
  should: OpenAI API reference and traffic: Chat completion chunk object, created and model
  at        frame 8 /created  (reference-chat, chat.modes, exchanges.jsonl:27 and 4 more like it)
  expected  1798907247, as before
  actual    1798907248
  also for  tools required; long-answer; tools result
  curl -sSiN --compressed --url http://127.0.0.1:43129/v1/chat/completions -H "authorization: Bearer ${WIREPROOF_API_KEY}" -H 'content-type: application/json' --data-raw '{"model":"reference-chat","messages":[{"role":"user","content":"Reply with the single word: OK"}],"max_tokens":12,"reasoning_effort":"none","stream":true}'</system-out>
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.no-filler" />
    <testcase classname="wireproof.chunks" name="chunks.choice-index" />
    <testcase classname="wireproof.chunks" name="chunks.role-present" />
    <testcase classname="wireproof.chunks" name="chunks.role" />
    <testcase classname="wireproof.chunks" name="chunks.not-cumulative" />
    <testcase classname="wireproof.finish" name="finish.reached" />
    <testcase classname="wireproof.finish" name="finish.is-last" />
    <testcase classname="wireproof.finish" name="finish.once" />
    <testcase classname="wireproof.finish" name="finish.key-present" />
    <testcase classname="wireproof.tools" name="tools.id-steady" />
    <testcase classname="wireproof.tools" name="tools.indexes" />
    <testcase classname="wireproof.tools" name="tools.name-once" />
    <testcase classname="wireproof.tools" name="tools.opening-delta" />
    <testcase classname="wireproof.tools" name="tools.finish" />
    <testcase classname="wireproof.accepts" name="accepts.embeddings">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.models" name="models.lists-tested" />
    <testcase classname="wireproof.embeddings" name="embeddings.one-per-input">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.embeddings" name="embeddings.encoding">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.embeddings" name="embeddings.dimensions">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.final-usage" />
    <testcase classname="wireproof.stream" name="stream.pings" />
    <testcase classname="wireproof.wellspring" name="wellspring.schema" />
    <testcase classname="wireproof.wellspring" name="wellspring.beside-usage" />
    <testcase classname="wireproof.wellspring" name="wellspring.is-last" />
    <testcase classname="wireproof.wellspring" name="wellspring.present" />
    <testcase classname="wireproof.wellspring" name="wellspring.figures" />
    <testcase classname="wireproof.wellspring" name="wellspring.resets-agree" />
    <testcase classname="wireproof.quota" name="quota.headers-present" />
    <testcase classname="wireproof.quota" name="quota.headers-match-receipt" />
    <testcase classname="wireproof.quota" name="quota.use-never-falls" />
    <testcase classname="wireproof.request-id" name="request-id.present" />
    <testcase classname="wireproof.request-id" name="request-id.distinct" />
    <testcase classname="wireproof.request-id" name="request-id.unique" />
    <testcase classname="wireproof.errors" name="errors.resets-at">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.overload-hint">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.daily-reset">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.efforts-listed">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.legacy-key">
      <skipped message="needs WIREPROOF_LEGACY_KEY" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.huge-cap">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.tool-limits">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.listed-efforts">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.unlisted-fields">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.byok">
      <skipped message="needs --byok-model" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.broken-messages">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.embedding-model">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.unsupported-tools">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.bad-effort">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.tool-limits">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.bad-byok">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.cap-clamped">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.reasoning-intact">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.failure-status">
      <skipped message="needs --upstream-port" />
    </testcase>
  </testsuite>
</testsuites>
