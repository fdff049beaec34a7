openapi: 3.1.0
info:
  title: The Anthropic Messages conventions
  version: "1"
  description: >
    What clients of a Messages gateway rely on, written for wireproof. Where Anthropic's traffic and its
    reference differ, this follows the traffic. Unknown fields are legal everywhere, and so are unknown
    types of event, block and delta in a response.
servers:
  - url: /
security:
  - apiKey: []
  - bearer: []
paths:
  /v1/messages:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/MessageRequest"}
      responses:
        "200":
          description: One message, or a stream of events that build one.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WholeMessage"}
            text/event-stream:
              schema: {type: string, description: Each data event is a MessageStreamEvent.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/messages/count_tokens:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CountRequest"}
      responses:
        "200":
          description: The size of the prompt.
          content:
            application/json:
              schema:
                type: object
                required: [input_tokens]
                properties:
                  input_tokens: {type: integer}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/models:
    get:
      responses:
        "200":
          description: The models that this key may use. OpenAI's list fits too, since gateways share the path.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      required: [id]
                      properties:
                        id: {type: string}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    apiKey: {type: apiKey, in: header, name: x-api-key}
    bearer: {type: http, scheme: bearer}
  responses:
    Error:
      description: A refusal or a failure.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ErrorEnvelope"}
  schemas:
    ErrorEnvelope:
      type: object
      required: [type, error]
      properties:
        type: {const: error}
        error:
          type: object
          required: [type, message]
          properties:
            type: {type: string}
            message: {type: string}
        request_id: {type: [string, "null"]}

    # Requests

    MessageRequest:
      type: object
      required: [model, max_tokens, messages]
      properties:
        model: {type: string}
        max_tokens: {type: integer, minimum: 0, description: 0 writes nothing and only warms the cache.}
        messages: {$ref: "#/components/schemas/Turns"}
        system: {$ref: "#/components/schemas/Instructions"}
        stream: {type: boolean}
        stop_sequences:
          type: array
          items: {type: string}
        temperature: {type: number, minimum: 0, maximum: 1}
        top_p: {type: number, minimum: 0, maximum: 1}
        top_k: {type: integer, minimum: 0}
        tools: {$ref: "#/components/schemas/ToolList"}
        tool_choice: {$ref: "#/components/schemas/RequestToolChoice"}
        thinking: {$ref: "#/components/schemas/ThinkingSetting"}
        output_config:
          type: object
          properties:
            effort: {type: [string, "null"]}
            format:
              type: [object, "null"]
              required: [type, schema]
              properties:
                type: {const: json_schema}
                schema: {type: object}
        metadata:
          type: object
          properties:
            user_id: {type: [string, "null"]}
        cache_control: {$ref: "#/components/schemas/CacheMark"}
        context_management: {type: [object, "null"]}
        service_tier: {type: string}
        container: {type: [string, object, "null"]}
        mcp_servers: {type: array}
    CountRequest:
      type: object
      required: [model, messages]
      properties:
        model: {type: string}
        messages: {$ref: "#/components/schemas/Turns"}
        system: {$ref: "#/components/schemas/Instructions"}
        tools: {$ref: "#/components/schemas/ToolList"}
        tool_choice: {$ref: "#/components/schemas/RequestToolChoice"}
        thinking: {$ref: "#/components/schemas/ThinkingSetting"}
    Turns:
      type: array
      minItems: 1
      items: {$ref: "#/components/schemas/Turn"}
    Turn:
      oneOf:
        - type: object
          required: [role, content]
          properties:
            role: {const: user}
            content:
              type: [string, array]
              items: {$ref: "#/components/schemas/UserBlock"}
        - type: object
          required: [role, content]
          properties:
            role: {const: assistant}
            content:
              type: [string, array]
              items: {$ref: "#/components/schemas/AssistantBlock"}
        - type: object
          required: [role, content]
          properties:
            role: {const: system}
            content: {$ref: "#/components/schemas/Instructions"}
    Instructions:
      type: [string, array]
      items: {$ref: "#/components/schemas/SentText"}
    UserBlock:
      oneOf:
        - $ref: "#/components/schemas/SentText"
        - $ref: "#/components/schemas/SentImage"
        - $ref: "#/components/schemas/SentToolResult"
        - $ref: "#/components/schemas/SentAttachment"
    AssistantBlock:
      oneOf:
        - $ref: "#/components/schemas/SentText"
        - $ref: "#/components/schemas/SentToolUse"
        - $ref: "#/components/schemas/SentThinking"
        - $ref: "#/components/schemas/RedactedThinking"
        - $ref: "#/components/schemas/SentServerBlock"
    SentText:
      type: object
      required: [type, text]
      properties:
        type: {const: text}
        text: {type: string}
        citations: {type: [array, "null"]}
        cache_control: {$ref: "#/components/schemas/CacheMark"}
    SentImage:
      type: object
      required: [type, source]
      properties:
        type: {const: image}
        source:
          oneOf:
            - type: object
              required: [type, media_type, data]
              properties:
                type: {const: base64}
                media_type: {enum: [image/png, image/jpeg, image/gif, image/webp]}
                data: {type: string}
            - type: object
              required: [type, url]
              properties:
                type: {const: url}
                url: {type: string}
            - type: object
              required: [type, file_id]
              properties:
                type: {const: file}
                file_id: {type: string}
        cache_control: {$ref: "#/components/schemas/CacheMark"}
    SentToolUse:
      type: object
      required: [type, id, name, input]
      properties:
        type: {const: tool_use}
        id: {type: string, pattern: "^[a-zA-Z0-9_-]+$"}
        name: {type: string}
        input: {type: object}
        cache_control: {$ref: "#/components/schemas/CacheMark"}
    SentToolResult:
      type: object
      required: [type, tool_use_id]
      properties:
        type: {const: tool_result}
        tool_use_id: {type: string}
        is_error: {type: boolean}
        content:
          type: [string, array]
          items:
            oneOf:
              - $ref: "#/components/schemas/SentText"
              - $ref: "#/components/schemas/SentImage"
              - $ref: "#/components/schemas/SentAttachment"
        cache_control: {$ref: "#/components/schemas/CacheMark"}
    SentThinking:
      type: object
      required: [type, thinking, signature]
      properties:
        type: {const: thinking}
        thinking: {type: string}
        signature: {type: string}
    SentAttachment:
      type: object
      required: [type]
      properties:
        type: {enum: [document, search_result, container_upload, tool_reference]}
    SentServerBlock:
      description: What the server's own tools wrote in an earlier turn.
      type: object
      required: [type]
      properties:
        type:
          enum:
            - server_tool_use
            - mcp_tool_use
            - mcp_tool_result
            - web_search_tool_result
            - web_fetch_tool_result
            - code_execution_tool_result
            - bash_code_execution_tool_result
            - text_editor_code_execution_tool_result
            - tool_search_tool_result
            - advisor_tool_result
            - compaction
    CacheMark:
      type: [object, "null"]
      required: [type]
      properties:
        type: {const: ephemeral}
        ttl: {enum: [5m, 1h]}
    ToolList:
      type: array
      items:
        anyOf:
          - $ref: "#/components/schemas/ClientTool"
          - $ref: "#/components/schemas/BuiltInTool"
    ClientTool:
      type: object
      required: [name, input_schema]
      properties:
        type: {enum: [custom, null]}
        name: {type: string, pattern: "^[a-zA-Z0-9_-]{1,128}$"}
        description: {type: string}
        input_schema:
          type: object
          required: [type]
          properties:
            type: {const: object}
        strict: {type: boolean}
        cache_control: {$ref: "#/components/schemas/CacheMark"}
    BuiltInTool:
      description: A tool that Anthropic defines. Its type ends with the date of its version.
      type: object
      required: [type, name]
      properties:
        type: {type: string, pattern: "_[0-9]{8}$"}
        name: {type: string}
    RequestToolChoice:
      oneOf:
        - type: object
          required: [type]
          properties:
            type: {enum: [auto, any]}
            disable_parallel_tool_use: {type: boolean}
        - type: object
          required: [type, name]
          properties:
            type: {const: tool}
            name: {type: string}
            disable_parallel_tool_use: {type: boolean}
        - type: object
          required: [type]
          properties:
            type: {const: none}
    ThinkingSetting:
      oneOf:
        - type: object
          required: [type, budget_tokens]
          properties:
            type: {const: enabled}
            budget_tokens: {type: integer, minimum: 1024}
        - type: object
          required: [type]
          properties:
            type: {enum: [adaptive, disabled]}

    # Plain responses

    WholeMessage:
      type: object
      required: [id, type, role, model, content, stop_reason, usage]
      properties:
        id: {type: string}
        type: {const: message}
        role: {const: assistant}
        model: {type: string}
        content:
          type: array
          items: {$ref: "#/components/schemas/WholeBlock"}
        stop_reason: {type: string}
        stop_sequence: {type: [string, "null"]}
        usage: {$ref: "#/components/schemas/Counts"}
    WholeBlock:
      anyOf:
        - $ref: "#/components/schemas/TextOutput"
        - $ref: "#/components/schemas/CallOutput"
        - $ref: "#/components/schemas/SentThinking"
        - $ref: "#/components/schemas/RedactedThinking"
        - $ref: "#/components/schemas/OtherOutput"
    TextOutput:
      type: object
      required: [type, text]
      properties:
        type: {const: text}
        text: {type: string}
        citations: {type: [array, "null"]}
    CallOutput:
      type: object
      required: [type, id, name, input]
      properties:
        type: {const: tool_use}
        id: {type: string}
        name: {type: string}
        input: {type: object}
    RedactedThinking:
      type: object
      required: [type, data]
      properties:
        type: {const: redacted_thinking}
        data: {type: string}
    OtherOutput:
      type: object
      required: [type]
      properties:
        type:
          type: string
          not: {enum: [text, tool_use, thinking, redacted_thinking]}
    Counts:
      type: object
      required: [input_tokens, output_tokens]
      properties:
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cache_creation_input_tokens: {$ref: "#/components/schemas/CacheCount"}
        cache_read_input_tokens: {$ref: "#/components/schemas/CacheCount"}
    CacheCount: {type: [integer, "null"], minimum: 0}

    # Streams

    MessageStreamEvent:
      oneOf:
        - type: object
          required: [type, message]
          properties:
            type: {const: message_start}
            message: {$ref: "#/components/schemas/StartedMessage"}
        - type: object
          required: [type, index, content_block]
          properties:
            type: {const: content_block_start}
            index: {type: integer}
            content_block: {$ref: "#/components/schemas/StartedBlock"}
        - type: object
          required: [type, index, delta]
          properties:
            type: {const: content_block_delta}
            index: {type: integer}
            delta: {$ref: "#/components/schemas/BlockDelta"}
        - type: object
          required: [type, index]
          properties:
            type: {const: content_block_stop}
            index: {type: integer}
        - type: object
          required: [type, delta, usage]
          properties:
            type: {const: message_delta}
            delta:
              type: object
              properties:
                stop_reason: {type: [string, "null"]}
                stop_sequence: {type: [string, "null"]}
            usage:
              type: object
              required: [output_tokens]
              properties:
                output_tokens: {type: integer}
                input_tokens: {type: [integer, "null"]}
                cache_creation_input_tokens: {$ref: "#/components/schemas/CacheCount"}
                cache_read_input_tokens: {$ref: "#/components/schemas/CacheCount"}
        - type: object
          required: [type]
          properties:
            type: {const: message_stop}
        - type: object
          required: [type]
          properties:
            type: {const: ping}
        - $ref: "#/components/schemas/ErrorEnvelope"
    StartedMessage:
      type: object
      required: [id, type, role, model, content, usage]
      properties:
        id: {type: string}
        type: {const: message}
        role: {const: assistant}
        model: {type: string}
        content:
          type: array
          items: {$ref: "#/components/schemas/StartedBlock"}
        stop_reason: {type: [string, "null"]}
        stop_sequence: {type: [string, "null"]}
        usage:
          $ref: "#/components/schemas/Counts"
    StartedBlock:
      anyOf:
        - $ref: "#/components/schemas/TextOutput"
        - $ref: "#/components/schemas/CallOutput"
        - type: object
          required: [type, thinking]
          properties:
            type: {const: thinking}
            thinking: {type: string}
            signature: {type: [string, "null"]}
        - $ref: "#/components/schemas/RedactedThinking"
        - $ref: "#/components/schemas/OtherOutput"
    BlockDelta:
      anyOf:
        - type: object
          required: [type, text]
          properties:
            type: {const: text_delta}
            text: {type: string}
        - type: object
          required: [type, partial_json]
          properties:
            type: {const: input_json_delta}
            partial_json: {type: string}
        - type: object
          required: [type, thinking]
          properties:
            type: {const: thinking_delta}
            thinking: {type: string}
        - type: object
          required: [type, signature]
          properties:
            type: {const: signature_delta}
            signature: {type: string}
        - type: object
          required: [type, citation]
          properties:
            type: {const: citations_delta}
            citation: {type: object}
        - type: object
          required: [type]
          properties:
            type:
              type: string
              not: {enum: [text_delta, input_json_delta, thinking_delta, signature_delta, citations_delta]}
