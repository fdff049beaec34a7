<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite failures="1" errors="0" skipped="76" name="wireproof square1" tests="131" timestamp="2027-01-02T15:09:32Z">
    <testcase classname="wireproof.run" name="run.complete" />
    <testcase classname="wireproof.response" name="response.status" />
    <testcase classname="wireproof.response" name="response.media-type" />
    <testcase classname="wireproof.response" name="response.headers" />
    <testcase classname="wireproof.response" name="response.bounded" />
    <testcase classname="wireproof.response" name="response.decodable" />
    <testcase classname="wireproof.body" name="body.json" />
    <testcase classname="wireproof.body" name="body.no-error" />
    <testcase classname="wireproof.body" name="body.schema" />
    <testcase classname="wireproof.choices" name="choices.present" />
    <testcase classname="wireproof.choices" name="choices.indexed" />
    <testcase classname="wireproof.finish" name="finish.known" />
    <testcase classname="wireproof.identity" name="identity.filled" />
    <testcase classname="wireproof.identity" name="identity.created" />
    <testcase classname="wireproof.identity" name="identity.unique" />
    <testcase classname="wireproof.content" name="content.no-markup" />
    <testcase classname="wireproof.usage" name="usage.schema" />
    <testcase classname="wireproof.usage" name="usage.reported" />
    <testcase classname="wireproof.usage" name="usage.not-negative" />
    <testcase classname="wireproof.usage" name="usage.total-is-sum" />
    <testcase classname="wireproof.usage" name="usage.not-zero" />
    <testcase classname="wireproof.usage" name="usage.details-within-totals">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.cap" />
    <testcase classname="wireproof.limits" name="limits.cap-with-reasoning">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.length-at-cap">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.stop">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.stop-cuts-cleanly">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.utf8" />
    <testcase classname="wireproof.stream" name="stream.frames-are-json" />
    <testcase classname="wireproof.stream" name="stream.done">
      <failure message="A successful stream ends with `data: [DONE]`.">FAIL stream.done  (1 of 1)
  A successful stream ends with `data: [DONE]`.
  must: OpenAI API reference and traffic: Streaming
  at        end of stream  (reference-chat, chat.modes, exchanges.jsonl:5)
  expected  data: [DONE]
  actual    the body ends after 8 frames
  curl -sSiN --compressed --url http://127.0.0.1:39445/v1/chat/completions -H "authorization: Bearer ${WIREPROOF_API_KEY}" -H 'content-type: application/json' --data-raw '{"model":"reference-chat","messages":[{"role":"user","content":"Reply with the single word: OK"}],"max_tokens":12,"reasoning_effort":"none","stream":true}'</failure>
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done-is-last">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done-once">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done-closed">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.no-stray-lines">
      <skipped message="blocked by stream.done" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.closes">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.not-buffered">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.schema" />
    <testcase classname="wireproof.chunks" name="chunks.one-id" />
    <testcase classname="wireproof.chunks" name="chunks.steady" />
    <testcase classname="wireproof.chunks" name="chunks.no-filler" />
    <testcase classname="wireproof.chunks" name="chunks.choice-index" />
    <testcase classname="wireproof.chunks" name="chunks.role">
      <skipped message="blocked by stream.done" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.not-cumulative" />
    <testcase classname="wireproof.finish" name="finish.reached">
      <skipped message="blocked by stream.done" />
    </testcase>
    <testcase classname="wireproof.finish" name="finish.is-last" />
    <testcase classname="wireproof.finish" name="finish.once" />
    <testcase classname="wireproof.finish" name="finish.key-present" />
    <testcase classname="wireproof.twins" name="twins.prompt-tokens" />
    <testcase classname="wireproof.twins" name="twins.no-garbling" />
    <testcase classname="wireproof.twins" name="twins.no-text-lost" />
    <testcase classname="wireproof.tools" name="tools.schema">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.complete">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.id-steady">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.id-form">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.ids-distinct">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.indexes">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.opening-delta">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-once">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-json">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-fit">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.declared">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.single">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.choice">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.finish">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.valid-requests" />
    <testcase classname="wireproof.accepts" name="accepts.tools">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.images">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.catalog">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.embeddings">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.envelope">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.event-envelope">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.code-status">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.retry-after">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.no-internals">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.no-repeated-failure" />
    <testcase classname="wireproof.errors" name="errors.no-5xx-on-bad-input" />
    <testcase classname="wireproof.refuses" name="refuses.bad-json">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.malformed">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.unknown-model">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.missing-model">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.long-input">
      <skipped message="needs --probe long-input" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.unknown-path">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.key-required">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.catalog-needs-key">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.key-not-echoed" />
    <testcase classname="wireproof.models" name="models.lists-tested" />
    <testcase classname="wireproof.embeddings" name="embeddings.one-per-input">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.quota" name="quota.headers-sane" />
    <testcase classname="wireproof.reasoning" name="reasoning.none-spends-nothing" />
    <testcase classname="wireproof.concurrency" name="concurrency.no-mixing">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.concurrency" name="concurrency.works-after-abandon">
      <skipped message="the run did not reach it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.request-intact">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.answer-intact">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.frames-as-they-come">
      <skipped message="needs --upstream-port" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.failure-visible">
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
    <testcase classname="wireproof.stream" name="stream.final-usage">
      <skipped message="blocked by stream.done" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.pings" />
    <testcase classname="wireproof.wellspring" name="wellspring.schema" />
    <testcase classname="wireproof.wellspring" name="wellspring.beside-usage" />
    <testcase classname="wireproof.wellspring" name="wellspring.is-last">
      <skipped message="blocked by stream.done" />
    </testcase>
    <testcase classname="wireproof.wellspring" name="wellspring.present">
      <skipped message="the run did not reach it" />
    </testcase>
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
