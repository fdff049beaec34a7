openapi: 3.1.0
info:
  title: The OpenAI chat conventions
  version: "1"
  description: >
    What clients of an OpenAI-compatible gateway rely on, written for wireproof. Where OpenAI's traffic
    and its reference differ, this follows the traffic. Unknown fields are legal everywhere.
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
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/models:
    get:
      responses:
        "200":
          description: The models that this key may use.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelList"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/embeddings:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model, input]
              properties:
                model: {type: string}
                input: {type: [string, array]}
                encoding_format: {enum: [float, base64, null]}
                dimensions: {type: [integer, "null"], minimum: 1}
      responses:
        "200":
          description: One vector for each input.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/EmbeddingList"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Error:
      description: A refusal or a failure.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type]
                properties:
                  message: {type: string}
                  type: {type: string}
                  code: {type: [string, "null"]}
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
        stream: {type: [boolean, "null"]}
        temperature: {type: [number, "null"], minimum: 0, maximum: 2}
        top_p: {type: [number, "null"], minimum: 0, maximum: 1}
        max_tokens: {type: [integer, "null"], minimum: 1}
        stop:
          type: [string, array, "null"]
          maxItems: 4
          items: {type: string}
        tools:
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Tool"}
        tool_choice: {$ref: "#/components/schemas/ToolChoice"}
        parallel_tool_calls: {type: boolean}
        reasoning_effort: {type: [string, "null"]}
        max_completion_tokens: {type: [integer, "null"], minimum: 1}
        n: {type: [integer, "null"], minimum: 1}
        logprobs: {type: [boolean, "null"]}
        response_format:
          type: [object, "null"]
          required: [type]
          properties:
            type: {enum: [text, json_object, json_schema]}
        stream_options:
          type: [object, "null"]
          properties:
            include_usage: {type: boolean}
        seed: {type: [integer, "null"]}
        presence_penalty: {type: [number, "null"], minimum: -2, maximum: 2}
        frequency_penalty: {type: [number, "null"], minimum: -2, maximum: 2}
        user: {type: string}
    Message:
      oneOf:
        - type: object
          required: [role, content]
          properties:
            role: {enum: [system, developer]}
            content: {$ref: "#/components/schemas/TextContent"}
        - type: object
          required: [role, content]
          properties:
            role: {const: user}
            content:
              type: [string, array]
              items: {$ref: "#/components/schemas/ContentPart"}
        - type: object
          required: [role]
          properties:
            role: {const: assistant}
            content: {type: [string, array, "null"]}
            tool_calls:
              type: [array, "null"]
              items: {$ref: "#/components/schemas/ToolCall"}
        - type: object
          required: [role, tool_call_id, content]
          properties:
            role: {const: tool}
            tool_call_id: {type: string}
            content: {$ref: "#/components/schemas/TextContent"}
        - type: object
          description: A result in the older form of function calling.
          required: [role, name]
          properties:
            role: {const: function}
    TextContent:
      type: [string, array]
      items: {$ref: "#/components/schemas/TextPart"}
    TextPart:
      type: object
      required: [type, text]
      properties:
        type: {const: text}
        text: {type: string}
    ContentPart:
      oneOf:
        - $ref: "#/components/schemas/TextPart"
        - type: object
          required: [type, image_url]
          properties:
            type: {const: image_url}
            image_url:
              type: object
              required: [url]
              properties:
                url: {type: string}
                detail: {enum: [auto, low, high, original]}
        - type: object
          required: [type]
          properties:
            type: {enum: [input_audio, file]}
    Tool:
      oneOf:
        - type: object
          required: [type, function]
          properties:
            type: {const: function}
            function:
              type: object
              required: [name]
              properties:
                name: {type: string, pattern: "^[a-zA-Z0-9_-]{1,64}$"}
                description: {type: string}
                parameters: {type: object}
        - type: object
          required: [type, custom]
          properties:
            type: {const: custom}
    ToolChoice:
      oneOf:
        - type: string
          enum: [none, auto, required]
        - type: "null"
        - type: object
          required: [type, function]
          properties:
            type: {const: function}
            function:
              type: object
              required: [name]
              properties:
                name: {type: string}
        - type: object
          required: [type]
          properties:
            type: {enum: [allowed_tools, custom]}
    ToolCall:
      oneOf:
        - type: object
          required: [id, type, function]
          properties:
            id: {type: string}
            type: {const: function}
            function:
              type: object
              required: [name, arguments]
              properties:
                name: {type: string}
                arguments: {type: string}
        - type: object
          required: [id, type, custom]
          properties:
            type: {const: custom}
    Usage:
      type: object
      required: [prompt_tokens, completion_tokens, total_tokens]
      properties:
        prompt_tokens: {type: integer}
        completion_tokens: {type: integer}
        total_tokens: {type: integer}
        prompt_tokens_details:
          type: [object, "null"]
          properties:
            cached_tokens: {type: [integer, "null"]}
        completion_tokens_details:
          type: [object, "null"]
          properties:
            reasoning_tokens: {type: [integer, "null"]}
    Logprobs:
      type: [object, "null"]
      properties:
        content:
          type: [array, "null"]
          items:
            type: object
            properties:
              token: {type: string}
              logprob: {type: [number, "null"]}
              bytes: {type: [array, "null"]}
              top_logprobs: {type: [array, "null"]}
    ChatCompletion:
      type: object
      required: [id, object, created, model, choices]
      properties:
        id: {type: string}
        object: {const: chat.completion}
        created: {type: integer}
        model: {type: string}
        system_fingerprint: {type: [string, "null"]}
        choices:
          type: array
          items:
            type: object
            required: [index, message, finish_reason]
            properties:
              index: {type: integer}
              finish_reason: {type: string}
              logprobs: {$ref: "#/components/schemas/Logprobs"}
              message:
                type: object
                required: [role]
                description: An answer with audio or tool calls may leave out `content`.
                anyOf: [{required: [content]}, {required: [audio]}, {required: [tool_calls]}]
                properties:
                  role: {const: assistant}
                  content: {type: [string, "null"]}
                  refusal: {type: [string, "null"]}
                  annotations: {type: [array, "null"]}
                  tool_calls:
                    type: [array, "null"]
                    items: {$ref: "#/components/schemas/ToolCall"}
        usage: {$ref: "#/components/schemas/Usage"}
    ChatCompletionChunk:
      type: object
      required: [id, object, created, model, choices]
      properties:
        id: {type: string}
        object: {const: chat.completion.chunk}
        created: {type: integer}
        model: {type: string}
        system_fingerprint: {type: [string, "null"]}
        choices:
          type: array
          items:
            type: object
            required: [index, delta]
            properties:
              index: {type: integer}
              finish_reason: {type: [string, "null"]}
              logprobs: {$ref: "#/components/schemas/Logprobs"}
              delta:
                type: object
                properties:
                  role: {enum: [assistant, null]}
                  content: {type: [string, "null"]}
                  refusal: {type: [string, "null"]}
                  tool_calls:
                    type: [array, "null"]
                    items:
                      type: object
                      required: [index]
                      properties:
                        index: {type: integer}
                        id: {type: [string, "null"]}
                        type: {enum: [function, custom, "", null]}
                        function:
                          type: [object, "null"]
                          properties:
                            name: {type: [string, "null"]}
                            arguments: {type: [string, "null"]}
        usage:
          anyOf: [{$ref: "#/components/schemas/Usage"}, {type: "null"}]
    ModelList:
      type: object
      required: [object, data]
      properties:
        object: {const: list}
        data:
          type: array
          items:
            type: object
            required: [id, object, created, owned_by]
            properties:
              id: {type: string}
              object: {const: model}
              created: {type: integer}
              owned_by: {type: string}
    EmbeddingList:
      type: object
      required: [object, data, model, usage]
      properties:
        object: {const: list}
        model: {type: string}
        data:
          type: array
          items:
            type: object
            required: [object, index, embedding]
            properties:
              object: {const: embedding}
              index: {type: integer}
              embedding:
                description: Numbers, or base64 when the request asks for it.
                type: [array, string]
                items: {type: number}
        usage:
          type: object
          required: [prompt_tokens, total_tokens]
          properties:
            prompt_tokens: {type: integer}
            total_tokens: {type: integer}
