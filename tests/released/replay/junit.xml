<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite failures="1" errors="0" skipped="87" name="wireproof acme (custom)" tests="105" timestamp="2027-01-02T15:09:32Z">
    <testcase classname="wireproof.run" name="run.complete" />
    <testcase classname="wireproof.response" name="response.status" />
    <testcase classname="wireproof.response" name="response.media-type" />
    <testcase classname="wireproof.response" name="response.headers">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.response" name="response.bounded">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.response" name="response.decodable">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.body" name="body.json" />
    <testcase classname="wireproof.body" name="body.no-error" />
    <testcase classname="wireproof.body" name="body.schema">
      <failure message="A successful body fits the document's schema.">FAIL body.schema  (1 of 2)
  A successful body fits the document's schema.
  must: OpenAI API reference and traffic: Response objects
  at        /region  (m, log.jsonl:2)
  expected  this field
  actual    it is missing
  curl -sSiN --url https://gateway.example/v1/chat/completions -H 'content-type: application/json' --data-raw '{"model": "m", "messages": [{"role": "user", "content": "Hi"}]}'</failure>
    </testcase>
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
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.cap">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.cap-with-reasoning">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.length-at-cap">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.stop">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.limits" name="limits.stop-cuts-cleanly">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.utf8">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.frames-are-json">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done-is-last">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done-once">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.done-closed">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.no-stray-lines">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.closes">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.stream" name="stream.not-buffered">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.schema">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.one-id">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.steady">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.no-filler">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.choice-index">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.role">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.chunks" name="chunks.not-cumulative">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.finish" name="finish.reached">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.finish" name="finish.is-last">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.finish" name="finish.once">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.finish" name="finish.key-present">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.twins" name="twins.prompt-tokens">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.twins" name="twins.no-garbling">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.twins" name="twins.no-text-lost">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.schema">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.complete">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.id-steady">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.id-form">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.ids-distinct">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.indexes">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.opening-delta">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-once">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-json">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.arguments-fit">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.declared">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.single">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.choice">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.tools" name="tools.finish">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.valid-requests">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.tools">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.images">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.catalog">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.accepts" name="accepts.embeddings">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.envelope">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.event-envelope">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.code-status">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.retry-after">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.no-internals">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.no-repeated-failure">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.errors" name="errors.no-5xx-on-bad-input">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.bad-json">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.malformed">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.unknown-model">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.missing-model">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.long-input">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.unknown-path">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.key-required">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.catalog-needs-key">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.auth" name="auth.key-not-echoed">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.models" name="models.lists-tested">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.embeddings" name="embeddings.one-per-input">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.quota" name="quota.headers-sane">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.reasoning" name="reasoning.none-spends-nothing">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.features" name="features.n">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.features" name="features.response-format">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.features" name="features.stream-usage">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.features" name="features.max-completion-tokens">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.features" name="features.developer-role">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.concurrency" name="concurrency.no-mixing">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.concurrency" name="concurrency.works-after-abandon">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.request-intact">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.options-forwarded">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.answer-intact">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.frames-as-they-come">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.failure-visible">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.credential-hidden">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.caller-key-withheld">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.relay" name="relay.disconnect-passed-on">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
    <testcase classname="wireproof.refuses" name="refuses.hot-sampling">
      <skipped message="the traffic gives no occasion for it" />
    </testcase>
  </testsuite>
</testsuites>
