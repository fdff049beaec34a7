"""An upstream's answer, rewritten in the client's protocol as it comes."""

from collections.abc import Iterable

from wireproof.reference import citations, model
from wireproof.reference.gateway import Reference
from wireproof.reference.relay.answers import READERS, Piece, UpstreamError
from wireproof.reference.relay.limits import Limits
from wireproof.reference.turn import ErrorReply, Turn
from wireproof.wire.exchange import Json


class Translator:
    """Text and reasoning are passed on at once. Calls wait for the end, when they are whole."""

    def __init__(self, gateway: Reference, turn: Turn) -> None:
        self.turn = turn
        self._gateway = gateway
        self._reader = READERS[turn.leg.protocol](turn.answer)
        self._writer = turn.endpoint.stream_writer(turn)
        self._limits = Limits(turn.leg.own_stops, turn.leg.own_cap)
        self._has_started = False
        turn.answer.input_tokens = model.input_tokens(turn.prompt)  # an estimate, until the upstream has counted

    def body(self, upstream_body: Json) -> Json:
        pieces = list(self._reader.read_body(upstream_body))
        if self.turn.leg.own_cap is not None:  # which is counted in tokens
            pieces = [Piece(piece.kind, token) for piece in pieces for token in model.tokens(piece.text)]
        self._add(pieces)
        self._conclude()
        body = self.turn.endpoint.write_body(self.turn)
        if self.turn.leg.cited_url:
            citations.cite_in_body(self.turn, body, self.turn.leg.cited_url)
        if not self._reports_usage():
            del body["usage"]
        return body

    def event(self, upstream_event: Json) -> bytes:
        pieces = list(self._reader.read_event(upstream_event))
        return self._frames(self._start() + self._add(pieces))

    def ending(self) -> bytes:
        events = self._start() + self._conclude() + self._writer.calls(self.turn.answer.calls)
        ending = self._writer.finish()
        if self.turn.leg.cited_url:
            ending = citations.cite_in_ending(self.turn, ending, self.turn.leg.cited_url)
        if not self._reports_usage():
            ending = [chunk for chunk in ending if "usage" not in chunk]
        return self._frames(events + ending) + self.turn.endpoint.end_of_stream

    def failure(self, words: str) -> bytes:
        turn = self.turn
        turn.leg.failure, turn.refusal = words, ErrorReply(500, "upstream_error", "The upstream failed.")
        self._gateway.apply_faults("failure", turn)
        if turn.refusal is None:  # a fault hides it
            self._reader.is_finished = self._reader.has_usage = True
            return self.ending()
        return self._frames(self._start() + self._writer.fail(turn.refusal))

    def _frames(self, events: list[Json]) -> bytes:
        return b"".join(map(self.turn.endpoint.frame, events))

    def _reports_usage(self) -> bool:
        """Only Chat can leave usage out, so the others get an estimate where the upstream gave none."""
        return self.turn.leg.has_usage or self.turn.endpoint.name != "chat"

    def _start(self) -> list[Json]:
        if self._has_started:
            return []
        self._has_started = True
        return self._writer.start()

    def _add(self, pieces: Iterable[Piece]) -> list[Json]:
        events, leg = [], self.turn.leg
        for piece in pieces:
            leg.piece_kind, leg.piece = piece.kind, piece.text
            self._gateway.apply_faults("piece", self.turn)
            if leg.piece_kind == "text":
                events += self._text(self._limits.admit(leg.piece))
            elif leg.piece_kind == "reasoning" and not self.turn.endpoint.dialect.hides_reasoning:
                self.turn.answer.reasoning.append(leg.piece)
                events += self._writer.reasoning(leg.piece)
        return events

    def _text(self, text: str) -> list[Json]:
        if not text:
            return []
        self.turn.answer.text.append(text)
        return self._writer.text(text)

    def _conclude(self) -> list[Json]:
        """Settle the calls, the ending and the counts. Returns the events of text that was held back."""
        if not self._reader.is_finished:
            raise UpstreamError("it ended before it had finished")
        turn, limits = self.turn, self._limits
        events = self._text(limits.release())
        answer = turn.answer
        answer.calls = list(self._reader.calls.values())
        if answer.calls and answer.finish == "finished":
            answer.finish = "tool_call"
        if answer.calls and answer.finish == "cap":
            answer.calls[-1].is_cut = True
        if limits.matched_stop:
            answer.finish, answer.matched_stop = "finished", limits.matched_stop
        elif limits.is_capped:
            answer.finish, answer.counted_output = "cap", turn.leg.own_cap
        turn.leg.cited_url, turn.leg.has_usage = self._reader.cited_url, self._reader.has_usage
        self._gateway.apply_faults("answer", turn)
        self._gateway.charge(turn, answer.total_tokens)
        return events
