openapi: 3.1.0
info:
  title: The OpenAI Responses conventions
  version: "1"
  description: >
    What clients of a Responses gateway rely on, written for wireproof. Where OpenAI's traffic and its reference
    differ, this follows the traffic. Unknown fields, output items and events are legal.
servers:
  - url: /
security:
  - bearer: []
paths:
  /v1/responses:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CreateResponse"}
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/responses/{response_id}:
    parameters:
      - {name: response_id, in: path, required: true, schema: {type: string}}
    get:
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    delete:
      responses:
        2XX: {description: The stored response is gone.}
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
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Answer:
      description: One response, or a stream of events that builds it.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Response"}
        text/event-stream:
          schema: {type: string, description: Each data event is a ResponseStreamEvent.}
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
        # OpenAI has sent the envelope as text/plain, so another media type only warns.
        "*/*": {}
  schemas:
    # Requests
    CreateResponse:
      type: object
      required: [model, input]
      properties:
        model: {type: string}
        input:
          type: [string, array]
          items: {$ref: "#/components/schemas/InputItem"}
        instructions: {type: [string, "null"]}
        stream: {type: [boolean, "null"]}
        max_output_tokens: {type: [integer, "null"], minimum: 16}
        temperature: {type: [number, "null"], minimum: 0, maximum: 2}
        top_p: {type: [number, "null"], minimum: 0, maximum: 1}
        tools:
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Tool"}
        tool_choice: {$ref: "#/components/schemas/ToolChoice"}
        parallel_tool_calls: {type: [boolean, "null"]}
        reasoning:
          type: [object, "null"]
          properties:
            effort: {type: [string, "null"]}
            summary: {enum: [auto, concise, detailed, null]}
        text:
          type: [object, "null"]
          properties:
            format: {$ref: "#/components/schemas/TextFormat"}
            verbosity: {enum: [low, medium, high, null]}
        include:
          type: [array, "null"]
          items: {type: string}
        metadata:
          type: [object, "null"]
          maxProperties: 16
          propertyNames: {maxLength: 64}
          additionalProperties: {type: string, maxLength: 512}
        store: {type: [boolean, "null"]}
        previous_response_id: {type: [string, "null"]}
        conversation: {type: [string, object, "null"]}
        background: {type: [boolean, "null"]}
        truncation: {enum: [auto, disabled, null]}
        prompt_cache_key: {type: [string, "null"]}
        service_tier: {type: [string, "null"]}
        user: {type: [string, "null"]}
    InputItem:
      oneOf:
        - type: object
          required: [role, content]
          properties:
            type: {const: message}
            role: {enum: [system, developer]}
            content:
              type: [string, array]
              items: {$ref: "#/components/schemas/InputText"}
        - type: object
          required: [role, content]
          properties:
            type: {const: message}
            role: {const: user}
            content: {$ref: "#/components/schemas/InputContent"}
        - type: object
          required: [role, content]
          properties:
            type: {const: message}
            role: {const: assistant}
            content:
              type: [string, array]
              items: {$ref: "#/components/schemas/PastOutputPart"}
        - type: object
          required: [type, call_id, name, arguments]
          properties:
            type: {const: function_call}
            call_id: {type: string}
            name: {type: string}
            arguments: {type: string}
        - type: object
          required: [type, call_id, output]
          properties:
            type: {const: function_call_output}
            call_id: {type: string}
            output: {$ref: "#/components/schemas/InputContent"}
        - type: object
          required: [type, call_id, name, input]
          properties:
            type: {const: custom_tool_call}
            call_id: {type: string}
            name: {type: string}
            input: {type: string}
        - type: object
          required: [type, call_id, output]
          properties:
            type: {const: custom_tool_call_output}
            call_id: {type: string}
            output: {$ref: "#/components/schemas/InputContent"}
        - type: object
          required: [type, summary]
          properties:
            type: {const: reasoning}
            summary:
              type: array
              items: {$ref: "#/components/schemas/SummaryText"}
            content: {type: [array, "null"]}
            encrypted_content: {type: [string, "null"]}
        - type: object
          required: [type, id]
          properties:
            type: {const: item_reference}
            id: {type: string}
        - type: object
          description: The call of a hosted or built-in tool, or a vendor's own item, sent back.
          required: [type]
          properties:
            type:
              type: string
              pattern: "_call$|_output$|^mcp_|^compaction$|:"
              not: {enum: [function_call, function_call_output, custom_tool_call, custom_tool_call_output]}
    InputContent:
      type: [string, array]
      items:
        oneOf:
          - $ref: "#/components/schemas/InputText"
          - type: object
            required: [type]
            properties:
              type: {const: input_image}
              image_url: {type: [string, "null"]}
              file_id: {type: [string, "null"]}
              detail: {enum: [auto, low, high, original, null]}
          - type: object
            required: [type]
            properties:
              type: {enum: [input_file, input_audio]}
    InputText:
      type: object
      required: [type, text]
      properties:
        type: {const: input_text}
        text: {type: string}
    PastOutputPart:
      oneOf:
        - type: object
          required: [type, text]
          properties:
            type: {const: output_text}
            text: {type: string}
        - $ref: "#/components/schemas/Refusal"
    Tool:
      oneOf:
        - type: object
          required: [type, name]
          properties:
            type: {const: function}
            name: {type: string, pattern: "^[a-zA-Z0-9_-]+$"}
            description: {type: [string, "null"]}
            parameters: {type: [object, "null"]}
            strict: {type: [boolean, "null"]}
        - type: object
          required: [type, name]
          properties:
            type: {enum: [custom, namespace]}
            name: {type: string}
        - type: object
          required: [type]
          properties:
            type:
              enum:
                - web_search
                - web_search_preview
                - file_search
                - code_interpreter
                - image_generation
                - computer_use_preview
                - mcp
                - local_shell
                - shell
                - apply_patch
                - tool_search
    ToolChoice:
      oneOf:
        - type: string
          enum: [none, auto, required]
        - type: object
          required: [type, name]
          properties:
            type: {enum: [function, custom]}
            name: {type: string}
        - type: object
          required: [type, tools]
          properties:
            type: {const: allowed_tools}
            mode: {enum: [auto, required]}
            tools:
              type: array
              items: {type: object}
        - type: object
          required: [type]
          properties:
            type: {enum: [web_search, web_search_preview, file_search, code_interpreter, image_generation, mcp]}
    TextFormat:
      oneOf:
        - type: object
          required: [type]
          properties:
            type: {enum: [text, json_object]}
        - type: object
          required: [type, name, schema]
          properties:
            type: {const: json_schema}
            name: {type: string}
            schema: {type: object}
            strict: {type: [boolean, "null"]}

    # The response object
    Response:
      type: object
      required: [id, object, created_at, model, output, status]
      properties:
        id: {type: string}
        object: {const: response}
        created_at: {type: number}
        model: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        output:
          type: array
          items: {$ref: "#/components/schemas/OutputItem"}
        error: {type: [object, "null"]}
        incomplete_details: {type: [object, "null"]}
        usage: {$ref: "#/components/schemas/Usage"}
      if:
        required: [status]
        properties:
          status: {const: completed}
      then:
        required: [usage]
        properties:
          usage: {type: object}
    StartedResponse:
      type: object
      required: [id, created_at, model, output]
      properties:
        id: {type: string}
        object: {const: response}
        created_at: {type: number}
        model: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        output: {type: array}
    Status:
      enum: [completed, incomplete, failed, cancelled, queued, in_progress]
    Usage:
      type: [object, "null"]
      required: [input_tokens, output_tokens, total_tokens]
      properties:
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        total_tokens: {type: integer}
        input_tokens_details:
          type: [object, "null"]
          required: [cached_tokens]
          properties:
            cached_tokens: {type: integer, minimum: 0}
        output_tokens_details:
          type: [object, "null"]
          required: [reasoning_tokens]
          properties:
            reasoning_tokens: {type: integer, minimum: 0}
    OutputItem:
      anyOf:
        - type: object
          required: [type, id, role, content]
          properties:
            type: {const: message}
            id: {$ref: "#/components/schemas/ItemId"}
            role: {const: assistant}
            content:
              type: array
              items: {$ref: "#/components/schemas/OutputPart"}
        - type: object
          required: [type, id, call_id, name, arguments]
          properties:
            type: {const: function_call}
            id: {$ref: "#/components/schemas/ItemId"}
            call_id: {type: string}
            name: {type: string}
            arguments: {type: string}
        - type: object
          required: [type, id, summary]
          properties:
            type: {const: reasoning}
            id: {$ref: "#/components/schemas/ItemId"}
            summary:
              type: array
              items: {$ref: "#/components/schemas/SummaryText"}
            content: {type: [array, "null"]}
            encrypted_content: {type: [string, "null"]}
        - type: object
          required: [type, id, call_id, name]
          properties:
            type: {const: custom_tool_call}
            id: {$ref: "#/components/schemas/ItemId"}
            call_id: {type: string}
            name: {type: string}
            input: {type: string}
        - type: object
          description: The item of a hosted tool, or one that this document does not know.
          required: [type]
          properties:
            type:
              type: string
              not: {enum: [message, function_call, reasoning, custom_tool_call]}
    ItemId: {type: string, minLength: 1}
    OutputPart:
      anyOf:
        - type: object
          required: [type, text, annotations]
          properties:
            type: {const: output_text}
            text: {type: string}
            annotations: {type: array}
        - $ref: "#/components/schemas/Refusal"
        - type: object
          description: Raw reasoning, or a part that this document does not know. Chat's `text` is not one of those.
          required: [type]
          properties:
            type:
              type: string
              not: {enum: [output_text, refusal, text, input_text]}
    Refusal:
      type: object
      required: [type, refusal]
      properties:
        type: {const: refusal}
        refusal: {type: string}
    SummaryText:
      type: object
      required: [type, text]
      properties:
        type: {const: summary_text}
        text: {type: string}

    # Events
    ResponseStreamEvent:
      type: object
      required: [type]
      properties:
        type: {type: string}
        sequence_number: {type: integer}
      oneOf:
        - required: [response]
          properties:
            type: {enum: [response.created, response.queued, response.in_progress]}
            response: {$ref: "#/components/schemas/StartedResponse"}
        - required: [response]
          properties:
            type: {enum: [response.completed, response.incomplete, response.failed]}
            response: {$ref: "#/components/schemas/Response"}
        - required: [output_index, item]
          properties:
            type: {enum: [response.output_item.added, response.output_item.done]}
            output_index: {type: integer}
            item: {$ref: "#/components/schemas/OutputItem"}
        - required: [item_id, output_index, content_index, part]
          properties:
            type: {enum: [response.content_part.added, response.content_part.done]}
            item_id: {type: string}
            output_index: {type: integer}
            content_index: {type: integer}
            part: {$ref: "#/components/schemas/OutputPart"}
        - required: [item_id, output_index, content_index, delta]
          properties:
            type: {enum: [response.output_text.delta, response.refusal.delta]}
            item_id: {type: string}
            output_index: {type: integer}
            content_index: {type: integer}
            delta: {type: string}
        - required: [item_id, output_index, content_index, text]
          properties:
            type: {const: response.output_text.done}
            item_id: {type: string}
            output_index: {type: integer}
            content_index: {type: integer}
            text: {type: string}
        - required: [item_id, output_index, content_index, refusal]
          properties:
            type: {const: response.refusal.done}
            item_id: {type: string}
            output_index: {type: integer}
            content_index: {type: integer}
            refusal: {type: string}
        - required: [item_id, output_index, annotation]
          properties:
            type: {const: response.output_text.annotation.added}
            item_id: {type: string}
            output_index: {type: integer}
        - required: [item_id, output_index, delta]
          properties:
            type:
              enum:
                - response.function_call_arguments.delta
                - response.custom_tool_call_input.delta
                - response.reasoning_text.delta
                - response.reasoning.delta
            item_id: {type: string}
            output_index: {type: integer}
            delta: {type: string}
        - required: [item_id, output_index, arguments]
          properties:
            type: {const: response.function_call_arguments.done}
            item_id: {type: string}
            output_index: {type: integer}
            arguments: {type: string}
        - required: [item_id, output_index, input]
          properties:
            type: {const: response.custom_tool_call_input.done}
            item_id: {type: string}
            output_index: {type: integer}
            input: {type: string}
        - required: [item_id, output_index, text]
          properties:
            type: {enum: [response.reasoning_text.done, response.reasoning.done]}
            item_id: {type: string}
            output_index: {type: integer}
            text: {type: string}
        - required: [item_id, output_index, summary_index, part]
          properties:
            type: {enum: [response.reasoning_summary_part.added, response.reasoning_summary_part.done]}
            item_id: {type: string}
            output_index: {type: integer}
            summary_index: {type: integer}
            part: {$ref: "#/components/schemas/SummaryText"}
        - required: [item_id, output_index, summary_index, delta]
          properties:
            type: {const: response.reasoning_summary_text.delta}
            item_id: {type: string}
            output_index: {type: integer}
            summary_index: {type: integer}
            delta: {type: string}
        - required: [item_id, output_index, summary_index, text]
          properties:
            type: {const: response.reasoning_summary_text.done}
            item_id: {type: string}
            output_index: {type: integer}
            summary_index: {type: integer}
            text: {type: string}
        - description: A keepalive has no fields. Those of an error are nested in traffic, and flat in the reference.
          properties:
            type: {enum: [keepalive, error]}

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
