# How the rows of ../../common/ read for Responses. docs/profiles.md describes each field.
source: OpenAI API reference and traffic
requirements:
  - id: usage.schema
    claims: [/usage, /usage/*, /response/usage, /response/usage/*]
