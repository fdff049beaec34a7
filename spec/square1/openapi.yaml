openapi: 3.1.0
info:
  title: Square1 chat completions
  version: "1.0.0"
  description: >
    The shapes that Square1 publishes for this endpoint, restated for wireproof. What Square1 says only
    in prose is in profile.yaml, and what it leaves undefined is in overlay.yaml.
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
          description: A completion with its quota receipt, whole or streamed.
          headers:
            x-sq1-request-id: {schema: {type: string}}
            x-request-id: {schema: {type: string}}
            x-ratelimit-limit-requests: {schema: {type: integer}}
            x-ratelimit-remaining-requests: {schema: {type: integer}}
            x-ratelimit-reset-requests: {schema: {type: integer}}
            x-session-used-pct: {schema: {type: number}}
            x-session-remaining-pct: {schema: {type: number}}
            x-session-reset: {schema: {type: integer}}
            x-weekly-used-pct: {schema: {type: number}}
            x-weekly-remaining-pct: {schema: {type: number}}
            x-weekly-reset: {schema: {type: integer}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ChatCompletionResponse"}
            text/event-stream:
              schema: {type: string, description: See ChatCompletionChunk in overlay.yaml.}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Error"}
        "500": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
        "529": {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Error:
      description: A refusal or a failure. profile.yaml pairs each code with its status.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ErrorResponse"}
  schemas:
    ChatCompletionRequest:
      type: object
      required: [model, messages]
      properties:
        model: {type: string}
        messages:
          type: array
          items: {$ref: "#/components/schemas/Message"}
        stream: {type: boolean}
        temperature: {type: number}
        top_p: {type: number}
        max_tokens: {type: integer}
        stop:
          type: [string, array]
          items: {type: string}
        reasoning_effort: {type: string}
        tools:
          type: array
          items: {$ref: "#/components/schemas/ToolDefinition"}
        tool_choice: {$ref: "#/components/schemas/ToolChoice"}
        parallel_tool_calls: {type: boolean}
    Message:
      oneOf:
        - type: object
          required: [role, content]
          properties:
            role: {enum: [system, user]}
            content:
              type: [string, array]
              items: {$ref: "#/components/schemas/ContentPart"}
        - type: object
          required: [role, content]
          properties:
            role: {const: assistant}
            content: {type: [string, "null"]}
            reasoning: {type: string}
            tool_calls:
              type: array
              items: {$ref: "#/components/schemas/ToolCall"}
        - type: object
          required: [role, tool_call_id, content]
          properties:
            role: {const: tool}
            tool_call_id: {type: string}
            content: {type: string}
    ContentPart:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [text, image_url]}
        text: {type: string}
        image_url:
          type: object
          properties:
            url: {type: string}
            detail: {type: string, enum: [auto, low, high]}
    ToolDefinition:
      type: object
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
            strict: {type: boolean}
    ToolChoice:
      oneOf:
        - type: string
          enum: [auto, required, none]
        - type: object
          required: [type, function]
          properties:
            type: {const: function}
            function:
              type: object
              required: [name]
              properties:
                name: {type: string}
    ToolCall:
      type: object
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
    ChatCompletionResponse:
      type: object
      required: [id, object, created, model, choices, usage]
      properties:
        id: {type: string}
        object: {const: chat.completion}
        created: {type: integer}
        model: {type: string}
        choices:
          type: array
          items:
            type: object
            required: [index, message, finish_reason]
            properties:
              index: {type: integer}
              finish_reason: {type: string}
              message:
                type: object
                required: [role, content]
                properties:
                  role: {const: assistant}
                  content: {type: [string, "null"]}
                  reasoning: {type: string}
                  tool_calls:
                    type: array
                    items: {$ref: "#/components/schemas/ToolCall"}
        usage: {$ref: "#/components/schemas/TokenUsage"}
        wellspring: {$ref: "#/components/schemas/WellspringBlock"}
    TokenUsage:
      type: object
      required: [prompt_tokens, completion_tokens, total_tokens]
      properties:
        prompt_tokens: {type: integer}
        completion_tokens: {type: integer}
        total_tokens: {type: integer}
    WellspringBlock:
      type: object
      required: [request_id, session, weekly, rpm]
      properties:
        request_id: {type: string}
        session: {$ref: "#/components/schemas/WellspringPool"}
        weekly: {$ref: "#/components/schemas/WellspringPool"}
        rpm:
          type: object
          required: [limit, remaining]
          properties:
            limit: {type: integer}
            remaining: {type: integer}
    WellspringPool:
      type: object
      required: [used_pct, remaining_pct, resets_at, resets_in_seconds]
      properties:
        request_pct: {type: number}
        used_pct: {type: number}
        remaining_pct: {type: number}
        resets_at: {type: [string, "null"], format: date-time}
        resets_in_seconds: {type: integer}
    ErrorResponse:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message, type]
          properties:
            message: {type: string}
            type: {type: string}
            code: {type: string}
            resets_at: {type: string, format: date-time}
