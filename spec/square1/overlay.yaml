# OVERLAY: wireproof's reading, not Square1's word. It is merged over openapi.yaml.
# Square1 names ChatCompletionChunk without defining it, and says that its models and embeddings
# endpoints follow the OpenAI conventions.
paths:
  /v1/models:
    get:
      responses:
        "200": {$ref: "../openai/openapi.yaml#/paths/~1v1~1models/get/responses/200"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/embeddings:
    post:
      requestBody: {$ref: "../openai/openapi.yaml#/paths/~1v1~1embeddings/post/requestBody"}
      responses:
        "200": {$ref: "../openai/openapi.yaml#/paths/~1v1~1embeddings/post/responses/200"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
components:
  schemas:
    ChatCompletionChunk:
      description: The convention's chunk with reasoning and the receipt, or the receipt with no envelope.
      type: object
      properties:
        choices:
          items:
            properties:
              delta:
                properties:
                  reasoning: {type: [string, "null"]}
        usage:
          anyOf: [{$ref: "#/components/schemas/TokenUsage"}, {type: "null"}]
        wellspring:
          anyOf: [{$ref: "#/components/schemas/WellspringBlock"}, {type: "null"}]
      if:
        required: [wellspring]
        not:
          anyOf: [{required: [choices]}, {required: [id, usage]}]
      else: {$ref: "../openai/openapi.yaml#/components/schemas/ChatCompletionChunk"}
