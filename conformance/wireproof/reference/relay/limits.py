"""The cap and the stops that the relay applies itself, since not every upstream can."""


class Limits:
    """Lets an answer's text through, up to the first stop or the cap."""

    def __init__(self, stops: tuple[str, ...], cap: int | None) -> None:
        self._stops = [stop for stop in stops if stop]
        self._room = cap
        self._held = ""  # it may be the beginning of a stop
        self.matched_stop: str | None = None
        self.is_capped = False

    def admit(self, token: str) -> str:
        if self.matched_stop or self.is_capped:
            return ""
        if self._room == 0:
            self.is_capped = True
            return ""
        if self._room is not None:
            self._room -= 1
        text = self._held + token
        if met := [stop for stop in self._stops if stop in text]:
            self.matched_stop, self._held = min(met, key=text.index), ""
            return text[: text.index(self.matched_stop)]
        starts = (at for at in range(len(text)) if any(stop.startswith(text[at:]) for stop in self._stops))
        held_from = next(starts, len(text)) if self._stops else len(text)
        self._held = text[held_from:]
        return text[:held_from]

    def release(self) -> str:
        """What was held back, once no more text can come."""
        held, self._held = self._held, ""
        return held
