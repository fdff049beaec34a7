# What every profile holds on every protocol. docs/generated-requests.md describes these groups of drawn requests.
answers:
  accepts.histories: {to: [optional generated history *], status: ["200"]}
  accepts.tool-schemas: {to: [optional generated tool-schema *], status: ["200"]}
  accepts.large-body: {to: [optional generated large-body *], status: ["200"]}
  accepts.inferred-bounds: {to: [optional generated inferred-bound *], status: ["200"]}
