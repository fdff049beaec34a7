# Where SubQ's requests differ from OpenAI's. From its page alone: no traffic has confirmed it.
components:
  schemas:
    CreateResponse:
      properties:
        input:
          items: {$ref: "#/components/schemas/ItemOrPart"}
        metadata:
          additionalProperties: {type: [string, number, boolean]}
    ItemOrPart:
      oneOf:
        - $ref: "#/components/schemas/InputItem"
        - $ref: "#/components/schemas/InputText"
        - type: object
          required: [type]
          properties:
            type: {const: input_file}
