"""The former name of `RequestSchema`."""

from wireproof.generate.schema import RequestSchema

Shape = RequestSchema
