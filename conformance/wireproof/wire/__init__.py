"""Bytes on the wire, whatever the protocol: exchanges, server-sent events, compression and JSON values."""
