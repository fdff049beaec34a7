components:
  schemas:
    ChatCompletion:
      required: [id, object, created, model, choices, region]
      properties:
        region: {type: string}
