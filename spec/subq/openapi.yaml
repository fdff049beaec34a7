openapi: 3.1.0
info:
  title: SubQ chat completions
  version: "1"
  description: >
    SubQ publishes no OpenAPI document. wireproof wrote this one from SubQ's page for the endpoint, and
    takes from the OpenAI conventions what that page is silent on.
servers:
  - url: /
security:
  - bearer: []
paths:
  /v1/chat/completions:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ChatCompletionRequest"}
      responses:
        "200":
          description: One completion, or a stream of them in pieces.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ChatCompletion"}
            text/event-stream:
              schema: {type: string, description: Each data event is a ChatCompletionChunk or the end marker.}
        4XX: {$ref: "../openai/openapi.yaml#/components/responses/Error"}
        5XX: {$ref: "../openai/openapi.yaml#/components/responses/Error"}
  /v1/models: {$ref: "../openai/openapi.yaml#/paths/~1v1~1models"}
  /v1/embeddings: {$ref: "../openai/openapi.yaml#/paths/~1v1~1embeddings"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  schemas:
    ChatCompletionRequest:
      type: object
      required: [model, messages]
      properties:
        model: {type: string}
        messages:
          type: array
          minItems: 1
          items: {$ref: "#/components/schemas/Message"}
        stream: {type: boolean}
        max_tokens: {type: integer, minimum: 1}
        reasoning_effort:
          type: string
          enum: [none, minimal, low, medium, high, xhigh, max]
        metadata:
          type: [object, "null"]
          maxProperties: 16
          propertyNames: {maxLength: 64}
          additionalProperties: {type: [string, number, boolean], maxLength: 512}
        store: {type: boolean}
        # The page leaves these three to other pages.
        stop:
          type: [string, array]
          items: {type: string}
        tools:
          type: array
          items: {$ref: "../openai/openapi.yaml#/components/schemas/Tool"}
        tool_choice: {$ref: "../openai/openapi.yaml#/components/schemas/ToolChoice"}
    Message:
      oneOf:
        - type: object
          required: [role, content]
          properties:
            role: {const: system}
            content: {$ref: "../openai/openapi.yaml#/components/schemas/TextContent"}
        - type: object
          required: [role, content]
          properties:
            role: {const: user}
            content:
              type: [string, array]
              items:
                oneOf:
                  - $ref: "../openai/openapi.yaml#/components/schemas/TextPart"
                  - $ref: "#/components/schemas/FilePart"
        - type: object
          required: [role]
          properties:
            role: {const: assistant}
            content: {type: [string, array, "null"]}
            tool_calls:
              type: array
              items: {$ref: "../openai/openapi.yaml#/components/schemas/ToolCall"}
        - type: object
          required: [role, tool_call_id, content]
          properties:
            role: {const: tool}
            tool_call_id: {type: string}
            content: {$ref: "../openai/openapi.yaml#/components/schemas/TextContent"}
    FilePart:
      description: A document, inline in base64 or by the id of an upload.
      type: object
      required: [type]
      anyOf: [{required: [file_data]}, {required: [file_id]}]
      properties:
        type: {const: file}
        filename: {type: string}
        mime_type: {type: string}
        file_data: {type: string}
        file_id: {type: string}
    ChatCompletion:
      allOf:
        - $ref: "../openai/openapi.yaml#/components/schemas/ChatCompletion"
        - required: [usage]
    ChatCompletionChunk: {$ref: "../openai/openapi.yaml#/components/schemas/ChatCompletionChunk"}
